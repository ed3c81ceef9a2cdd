/* Each member is dealt a run of a job's pieces, the same run each time, so that its data stays in
 * its core's cache. One that finishes takes pieces from the far end of the others' runs, so a
 * member that the system has set aside holds up nobody. */
#include "base/team.h"

#include "base/memory.h"
#include "base/system.h"
#include "base/thread.h"

#if MINIML_THREADS

#define PIECES_PER_MEMBER 16
#define BUSY_SPINS 2000     /* a few microseconds */
#define YIELDING_SPINS 2000 /* about a millisecond, after which a member sleeps */

#define LOAD(word) __atomic_load_n(&(word), __ATOMIC_SEQ_CST)
#define ADD(word, amount) __atomic_add_fetch(&(word), (amount), __ATOMIC_SEQ_CST)

typedef union team_member {
    struct {
        unsigned run; /* the pieces not yet taken: the first in the low half, the end in the high */
        miniml_team *team;
        miniml_thread thread;
    } own;
    char line[2 * MINIML_ALIGNMENT];
} team_member;

struct miniml_team {
    team_member *members;
    size_t size;
    miniml_task *task;
    void *context;
    size_t count, pieces;
    unsigned job; /* counts the jobs announced */
    unsigned stopping;
    char gap[MINIML_ALIGNMENT];
    unsigned finished; /* pieces of this job */
    unsigned sleepers;
    miniml_bell bell;
};

static bool take_piece(team_member *from, bool first, size_t *piece) {
    unsigned run = LOAD(from->own.run);
    while ((run & 0xFFFFU) < run >> 16) {
        const unsigned rest = first ? run + 1 : run - 0x10000U;
        *piece = first ? run & 0xFFFFU : rest >> 16;
        if (__atomic_compare_exchange_n(&from->own.run, &run, rest, true, __ATOMIC_SEQ_CST,
                                        __ATOMIC_SEQ_CST))
            return true;
    }
    return false;
}

/* The job's fields are read only after a piece is taken, when the job cannot end or change. */
static void do_pieces(miniml_team *team, size_t member) {
    unsigned done = 0;
    size_t piece = 0;
    for (size_t i = 0; i < team->size; i++) {
        while (take_piece(&team->members[(member + i) % team->size], i == 0, &piece)) {
            const uint64_t count = team->count;
            team->task(team->context, (size_t)(count * piece / team->pieces),
                       (size_t)(count * (piece + 1) / team->pieces), member);
            done++;
        }
    }
    if (done)
        ADD(team->finished, done);
}

static void await_job(miniml_team *team, unsigned last) {
    for (int spins = 0; spins < BUSY_SPINS + YIELDING_SPINS; spins++) {
        if (LOAD(team->job) != last)
            return;
        if (spins >= BUSY_SPINS)
            miniml_thread_yield();
    }
    ADD(team->sleepers, 1U);
    miniml_bell_wait(&team->bell, &team->job, last);
    ADD(team->sleepers, 0U - 1U);
}

static void announce_job(miniml_team *team) {
    ADD(team->job, 1U);
    if (LOAD(team->sleepers))
        miniml_bell_ring(&team->bell);
}

static MINIML_THREAD_MAIN(serve, argument) {
    team_member *self = argument;
    miniml_team *team = self->own.team;
    for (unsigned job = 0;;) {
        await_job(team, job);
        job = LOAD(team->job);
        if (LOAD(team->stopping))
            return 0;
        do_pieces(team, (size_t)(self - team->members));
    }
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
    if (!team || !members || !miniml_bell_init(&team->bell)) {
        miniml_release(members);
        miniml_release(team);
        return NULL;
    }
    team->members = members;
    for (team->size = 1; team->size < size; team->size++) {
        team_member *member = &members[team->size];
        member->own.team = team;
        if (!miniml_thread_start(&member->own.thread, serve, member))
            break;
    }
    return team;
}

void miniml_team_stop(miniml_team *team) {
    if (!team)
        return;
    ADD(team->stopping, 1U);
    announce_job(team);
    for (size_t i = 1; i < team->size; i++)
        miniml_thread_join(team->members[i].own.thread);
    miniml_bell_destroy(&team->bell);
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
    const size_t pieces = miniml_min(count, team->size * PIECES_PER_MEMBER);
    team->task = task;
    team->context = context;
    team->count = count;
    team->pieces = pieces;
    __atomic_store_n(&team->finished, 0, __ATOMIC_RELEASE);
    for (size_t i = 0; i < team->size; i++) {
        const size_t first = miniml_groups(pieces * i, team->size);
        const size_t end = miniml_groups(pieces * (i + 1), team->size);
        __atomic_store_n(&team->members[i].own.run, (unsigned)(first | end << 16),
                         __ATOMIC_RELEASE);
    }
    announce_job(team);
    do_pieces(team, 0);
    for (size_t spins = 0; LOAD(team->finished) != pieces; spins++)
        if (spins >= BUSY_SPINS)
            miniml_thread_yield();
}

#else

miniml_team *miniml_team_start(const miniml_allocator *allocator, size_t limit, size_t useful) {
    (void)allocator;
    (void)limit;
    (void)useful;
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
