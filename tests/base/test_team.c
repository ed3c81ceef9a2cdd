/* Teams of threads, also when the system will not give them all their threads or memory. */
#include "support/numbers.h"
#include "support/problem.h"

#include "base/system.h"
#include "base/team.h"
#include "base/thread.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define ITEMS 5000

static const miniml_allocator plain = {0};

/* The library's calls come here, and this one fails; 0 for none. */
static size_t refused_thread;
static size_t threads_asked;

typedef int thread_maker(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*body)(void *),
                   void *argument) {
    if (++threads_asked == refused_thread)
        return EAGAIN;
    void *symbol = dlsym(RTLD_DEFAULT, "__interceptor_pthread_create"); /* a sanitizer's */
    symbol = symbol ? symbol : dlsym(RTLD_NEXT, "pthread_create");
    thread_maker *make = NULL;
    memcpy(&make, &symbol, sizeof make);
    return make(thread, attributes, body, argument);
}

static size_t expected_size(size_t size) {
    return MINIML_THREADS ? size : 1;
}

/* Plain stores, so that ThreadSanitizer sees any two tasks that share an item or a member. */
typedef struct tally {
    size_t visits[ITEMS];
    size_t by_member[MINIML_MAX_THREADS];
    bool takes_signals[MINIML_MAX_THREADS];
    long pause; /* nanoseconds in each task */
} tally;

static void count_visits(void *context, size_t begin, size_t end, size_t member) {
    tally *t = context;
    for (size_t i = begin; i < end; i++)
        t->visits[i]++;
    t->by_member[member] += end - begin;
    if (t->pause) {
        sigset_t blocked;
        pthread_sigmask(SIG_SETMASK, NULL, &blocked);
        t->takes_signals[member] = !sigismember(&blocked, SIGINT);
        nanosleep(&(struct timespec){0, t->pause}, NULL);
    }
}

static void run_and_check(miniml_team *team, tally *t, size_t count) {
    size_t total = 0;
    memset(t->by_member, 0, sizeof t->by_member);
    miniml_team_run(team, count, count_visits, t);
    for (size_t i = 0; i < miniml_min(count + 1, ITEMS); i++) {
        ASSERT_THAT(t->visits[i] == (i < count));
        t->visits[i] = 0;
    }
    for (size_t member = 0; member < miniml_team_size(team); member++)
        total += t->by_member[member];
    ASSERT_THAT(total == count);
}

START_TEST(every_item_is_done_once_in_job_after_job) {
    static const size_t sizes[] = {1, 2, 3, 7, 40};
    miniml_team *team = miniml_team_start(&plain, sizes[_i], 1000);
    tally *t = held_memory(1, sizeof *t);
    ck_assert_uint_eq(miniml_team_size(team), expected_size(sizes[_i]));
    for (size_t job = 0; job < 3000; job++)
        run_and_check(team, t, job % 100 == 99 ? ITEMS : job % 70);
    miniml_team_stop(team);
}
END_TEST

START_TEST(a_team_is_no_larger_than_its_job_its_limit_or_the_machine) {
    const size_t cases[][3] = {{8, 0, 1},
                               {8, 1, 1},
                               {8, 3, 3},
                               {0, 1000, miniml_min(miniml_core_count(), MINIML_MAX_THREADS)},
                               {SIZE_MAX, SIZE_MAX, MINIML_MAX_THREADS}};
    for (size_t i = 0; i < MINIML_COUNT(cases); i++) {
        miniml_team *team = miniml_team_start(&plain, cases[i][0], cases[i][1]);
        ck_assert_uint_eq(miniml_team_size(team), expected_size(cases[i][2]));
        miniml_team_stop(team);
    }
}
END_TEST

/* Waits until the process uses next to no time, as it does once every member sleeps. */
static void await_sleep(void) {
    for (clock_t used = CLOCKS_PER_SEC; used > CLOCKS_PER_SEC / 2000;) {
        const clock_t before = clock();
        nanosleep(&(struct timespec){0, 50000000}, NULL);
        used = clock() - before;
    }
}

START_TEST(idle_members_sleep_then_wake_to_share_a_job_and_take_no_signals) {
    miniml_team *team = miniml_team_start(&plain, 2, 2);
    tally *t = held_memory(1, sizeof *t);
    t->pause = 1000000;
    await_sleep();
    do
        run_and_check(team, t, 32);
    while (MINIML_THREADS && t->by_member[1] == 0);
    ck_assert(!t->takes_signals[1]);
    await_sleep();
    miniml_team_stop(team);
}
END_TEST

static void note_fault(int number) {
    _exit(number);
}

static void fault_in_a_worker(void *context, size_t begin, size_t end, size_t member) {
    (void)begin;
    (void)end;
    if (member > 0)
        raise(*(int *)context); /* if it is blocked, it only stays pending */
    nanosleep(&(struct timespec){0, 1000000}, NULL);
}

START_TEST(the_hosts_handler_sees_a_workers_fault) {
    int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL}, status = 0;
    const pid_t child = fork();
    if (child == 0) {
        signal(faults[_i], note_fault);
        miniml_team *team = miniml_team_start(&plain, 2, 2);
        for (int job = 0; team && job < 50; job++)
            miniml_team_run(team, 32, fault_in_a_worker, &faults[_i]);
        _exit(0);
    }
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(WEXITSTATUS(status), MINIML_THREADS ? faults[_i] : 0);
}
END_TEST

static void keep_the_caller_waiting(void *context, size_t begin, size_t end, size_t member) {
    (void)begin;
    (void)end;
    if (member == 0) {
        nanosleep(&(struct timespec){0, 1000000}, NULL);
    } else {
        await_sleep();
        *(bool *)context = true;
    }
}

START_TEST(a_caller_who_waits_for_a_member_sleeps) {
    miniml_team *team = miniml_team_start(&plain, 2, 2);
    for (bool slept = !team; !slept;)
        miniml_team_run(team, 2, keep_the_caller_waiting, &slept);
    miniml_team_stop(team);
}
END_TEST

START_TEST(a_borrowed_team_has_one_user_and_only_the_members_asked_for) {
    miniml_team *pool = miniml_team_start(&plain, 5, 5);
    tally *t = held_memory(1, sizeof *t);
    for (size_t job = 0; job < 3000; job++) {
        const size_t most = 2 + job % 5;
        miniml_team *team = miniml_team_borrow(pool, most);
        ASSERT_THAT(miniml_team_size(team) == expected_size(miniml_min(most, 5)));
        ASSERT_THAT(!miniml_team_borrow(pool, 2));
        run_and_check(team, t, job % 100 == 99 ? ITEMS : job % 70);
        miniml_team_stop(team);
    }
    miniml_team_stop(pool);
}
END_TEST

START_TEST(a_team_makes_do_with_the_memory_and_threads_that_it_gets) {
    allocation_counter counter = {.fail_at = _i < 2 ? (size_t)_i + 1 : 0};
    const miniml_allocator allocator = counting_allocator(&counter);
    refused_thread = _i < 2 ? 0 : threads_asked + (size_t)_i - 1;
    miniml_team *team = miniml_team_start(&allocator, 4, 4);
    ck_assert_uint_eq(miniml_team_size(team), expected_size(_i < 2 ? 1 : (size_t)_i - 1));
    run_and_check(team, held_memory(1, sizeof(tally)), ITEMS);
    miniml_team_stop(team);
    ASSERT_NO_LEAKS(&counter);
}
END_TEST

START_TEST(a_fit_gives_the_same_bits_whichever_thread_is_refused) {
    const char *settings = "autoencoder layers=300,8 epochs=1 batch=100 threads=3";
    const problem p = new_problem(300, 200, 2, 0.5F, 1);
    refused_thread = threads_asked = 0;
    const miniml_model *wanted = fitted_model(settings, p.data);
    const size_t threads = threads_asked;
    ck_assert_uint_ge(threads + 1, expected_size(3));
    for (refused_thread = 1; refused_thread <= threads; refused_thread++) {
        threads_asked = 0;
        ck_assert(same_file(fitted_model(settings, p.data), wanted));
    }
}
END_TEST

START_TEST(a_small_fit_starts_no_thread) {
    threads_asked = 0;
    fitted_model("classifier layers=100 threads=8", new_problem(455, 30, 2, 0, 1).data);
    ck_assert_uint_eq(threads_asked, 0);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = SUITE("team", a_team_is_no_larger_than_its_job_its_limit_or_the_machine,
                         idle_members_sleep_then_wake_to_share_a_job_and_take_no_signals,
                         a_fit_gives_the_same_bits_whichever_thread_is_refused,
                         a_small_fit_starts_no_thread, a_caller_who_waits_for_a_member_sleeps,
                         a_borrowed_team_has_one_user_and_only_the_members_asked_for);
    suite_add_loop(suite, the_hosts_handler_sees_a_workers_fault, 4);
    suite_add_loop(suite, every_item_is_done_once_in_job_after_job, 5);
    suite_add_loop(suite, a_team_makes_do_with_the_memory_and_threads_that_it_gets, 5);
    return suite;
}
