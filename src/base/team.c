/* Each member is dealt a run of a job's pieces, the same run each time, so that its data stays in
 * its core's cache. One that finishes takes pieces from the far end of the others' runs, so a
 * member that the system has set aside holds up nobody. */
#include "base/team.h"

#include "base/memory.h"
#include "base/system.h"
#include "base/thread.h"

#if MINIML_THREADS

#define PIECES_PER_MEMBER 16
#define BUSY_SPINS 200      /* a few microseconds */
#define YIELDING_SPINS 2000 /* about a millisecond, after which a thread sleeps */

/* A run is one word: which of a member's pieces are left, and how many members the job has. */
#define RUN(first, end, size) ((unsigned)((first) | (end) << 8 | (size) << 16))
#define RUN_FIRST(run) ((run)&0xFFU)
#define RUN_END(run) ((run) >> 8 & 0xFFU)
#define RUN_SIZE(run) ((run) >> 16)

/* A count that threads wait to see change. */
typedef struct event {
    miniml_atomic count, sleepers;
    miniml_bell bell;
} event;

typedef union team_member {
    struct {
        miniml_atomic run;
        miniml_team *team;
        miniml_thread thread;
    } own;
    char line[2 * MINIML_ALIGNMENT];
} team_member;

struct miniml_team {
    team_member *members;
    size_t started; /* members that have a thread, counting the caller */
    size_t size;    /* the first of them, who take part in jobs */
    miniml_task *task;
    void *context;
    size_t count, pieces;
    miniml_atomic borrowed, stopping;
    event announced;
    char gap[MINIML_ALIGNMENT];
    miniml_atomic unfinished; /* pieces of this job */
    event finished;
};

static void await_event(event *awaited, unsigned last) {
    for (int spins = 0; spins < BUSY_SPINS + YIELDING_SPINS; spins++) {
        if (miniml_atomic_load(&awaited->count) != last)
            return;
        if (spins < BUSY_SPINS)
            miniml_thread_pause();
        else
            miniml_thread_yield();
    }
    miniml_atomic_add(&awaited->sleepers, 1);
    miniml_bell_wait(&awaited->bell, &awaited->count, last);
    miniml_atomic_add(&awaited->sleepers, 0U - 1U);
}

static void raise_event(event *raised) {
    miniml_atomic_add(&raised->count, 1);
    if (miniml_atomic_load(&raised->sleepers))
        miniml_bell_ring(&raised->bell);
}

static size_t first_piece(const miniml_team *team, size_t member) {
    return miniml_groups(team->pieces * member, team->size);
}

/* Takes the first piece of a member's own run, or the last of another's. */
static bool take_piece(miniml_team *team, size_t member, size_t owner, size_t *piece) {
    miniml_atomic *word = &team->members[owner].own.run;
    for (;;) {
        const unsigned run = miniml_atomic_load(word);
        if (RUN_FIRST(run) == RUN_END(run) || member >= RUN_SIZE(run))
            return false;
        const unsigned rest = member == owner ? run + RUN(1, 0, 0) : run - RUN(0, 1, 0);
        if (miniml_atomic_change(word, run, rest)) {
            *piece = first_piece(team, owner) + (member == owner ? RUN_FIRST(run) : RUN_END(rest));
            return true;
        }
    }
}

/* The job's fields are read only after a piece is taken, when the job cannot end or change. */
static void do_pieces(miniml_team *team, size_t member) {
    const size_t size = RUN_SIZE(miniml_atomic_load(&team->members[member].own.run));
    unsigned done = 0;
    size_t piece = 0;
    for (size_t i = 0; i < size; i++) {
        while (take_piece(team, member, (member + i) % size, &piece)) {
            const uint64_t count = team->count;
            team->task(team->context, (size_t)(count * piece / team->pieces),
                       (size_t)(count * (piece + 1) / team->pieces), member);
            done++;
        }
    }
    if (done && miniml_atomic_add(&team->unfinished, 0U - done) == 0)
        raise_event(&team->finished);
}

static MINIML_THREAD_MAIN(serve, argument) {
    team_member *self = argument;
    miniml_team *team = self->own.team;
    for (unsigned job = 0;;) {
        await_event(&team->announced, job);
        job = miniml_atomic_load(&team->announced.count);
        if (miniml_atomic_load(&team->stopping))
            return 0;
        do_pieces(team, (size_t)(self - team->members));
    }
}

static bool make_bells(miniml_team *team) {
    if (!miniml_bell_init(&team->announced.bell))
        return false;
    if (miniml_bell_init(&team->finished.bell))
        return true;
    miniml_bell_destroy(&team->announced.bell);
    return false;
}

miniml_team *miniml_team_start(const miniml_allocator *allocator, size_t limit, size_t useful) {
    if (useful < 2 || limit == 1)
        return NULL;
    const size_t size =
        miniml_min(miniml_min(limit ? limit : miniml_core_count(), useful), MINIML_MAX_THREADS);
    if (size < 2)
        return NULL;
    miniml_team *team = miniml_allocate_zeros(allocator, 1, sizeof *team);
    team_member *members = miniml_allocate_zeros(allocator, size, sizeof *members);
    if (!team || !members || !make_bells(team)) {
        miniml_release(members);
        miniml_release(team);
        return NULL;
    }
    team->members = members;
    for (team->started = 1; team->started < size; team->started++) {
        team_member *member = &members[team->started];
        member->own.team = team;
        if (!miniml_thread_start(&member->own.thread, serve, member))
            break;
    }
    team->size = team->started;
    return team;
}

miniml_team *miniml_team_borrow(miniml_team *team, size_t most) {
    if (!team || most < 2 || !miniml_atomic_change(&team->borrowed, 0, 1))
        return NULL;
    team->size = miniml_min(most, team->started);
    return team;
}

void miniml_team_stop(miniml_team *team) {
    if (!team || miniml_atomic_change(&team->borrowed, 1, 0))
        return;
    miniml_atomic_store(&team->stopping, 1);
    raise_event(&team->announced);
    for (size_t i = 1; i < team->started; i++)
        miniml_thread_join(team->members[i].own.thread);
    miniml_bell_destroy(&team->announced.bell);
    miniml_bell_destroy(&team->finished.bell);
    miniml_release(team->members);
    miniml_release(team);
}

size_t miniml_team_size(const miniml_team *team) {
    return team ? team->size : 1;
}

void miniml_team_run(miniml_team *team, size_t count, miniml_task *task, void *context) {
    if (!team || count < 2) {
        task(context, 0, count, 0);
        return;
    }
    const unsigned finished = miniml_atomic_load(&team->finished.count);
    team->task = task;
    team->context = context;
    team->count = count;
    team->pieces = miniml_min(count, team->size * PIECES_PER_MEMBER);
    miniml_atomic_store(&team->unfinished, (unsigned)team->pieces);
    for (size_t i = 0; i < team->size; i++)
        miniml_atomic_store(&team->members[i].own.run,
                            RUN(0, first_piece(team, i + 1) - first_piece(team, i), team->size));
    raise_event(&team->announced);
    do_pieces(team, 0);
    await_event(&team->finished, finished);
}

#else

miniml_team *miniml_team_start(const miniml_allocator *allocator, size_t limit, size_t useful) {
    (void)allocator;
    (void)limit;
    (void)useful;
    return NULL;
}

miniml_team *miniml_team_borrow(miniml_team *team, size_t most) {
    (void)team;
    (void)most;
    return NULL;
}

void miniml_team_stop(miniml_team *team) {
    (void)team;
}

size_t miniml_team_size(const miniml_team *team) {
    (void)team;
    return 1;
}

void miniml_team_run(miniml_team *team, size_t count, miniml_task *task, void *context) {
    (void)team;
    task(context, 0, count, 0);
}

#endif
