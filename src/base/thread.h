/* The few thread primitives that a team needs, over POSIX or Windows. */
#ifndef MINIML_BASE_THREAD_H
#define MINIML_BASE_THREAD_H

#include "base/base.h"

/* A word that threads share. Every operation on one is sequentially consistent. */
#ifdef _WIN32
typedef volatile long miniml_atomic;
#else
typedef unsigned miniml_atomic;
#endif

#if defined(MINIML_NO_THREADS) || !(defined(MINIML_GNU_C) || defined(MINIML_MICROSOFT_C))
#define MINIML_THREADS 0

#elif defined(_WIN32)
#define MINIML_THREADS 1
#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#include <intrin.h>
#include <windows.h>

static inline unsigned miniml_atomic_load(const miniml_atomic *word) {
    const long value = *word;
#if (defined(_M_X64) && !defined(_M_ARM64EC)) || defined(_M_IX86)
    _ReadWriteBarrier(); /* these CPUs keep loads in order */
#else
    MemoryBarrier();
#endif
    return (unsigned)value;
}

static inline void miniml_atomic_store(miniml_atomic *word, unsigned value) {
    _InterlockedExchange(word, (long)value);
}

/* Returns the sum. */
static inline unsigned miniml_atomic_add(miniml_atomic *word, unsigned amount) {
    return (unsigned)_InterlockedExchangeAdd(word, (long)amount) + amount;
}

static inline bool miniml_atomic_change(miniml_atomic *word, unsigned from, unsigned to) {
    return _InterlockedCompareExchange(word, (long)to, (long)from) == (long)from;
}

static inline void miniml_thread_pause(void) {
    YieldProcessor();
}

#define MINIML_THREAD_MAIN(name, argument) DWORD WINAPI name(void *argument)
typedef HANDLE miniml_thread;

typedef struct miniml_bell {
    SRWLOCK lock;
    CONDITION_VARIABLE rung;
} miniml_bell;

static inline bool miniml_thread_start(miniml_thread *thread, LPTHREAD_START_ROUTINE body,
                                       void *argument) {
    *thread = CreateThread(NULL, 0, body, argument, 0, NULL);
    return *thread != NULL;
}

static inline void miniml_thread_join(miniml_thread thread) {
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
}

static inline void miniml_thread_yield(void) {
    SwitchToThread();
}

static inline bool miniml_bell_init(miniml_bell *bell) {
    InitializeSRWLock(&bell->lock);
    InitializeConditionVariable(&bell->rung);
    return true;
}

static inline void miniml_bell_destroy(miniml_bell *bell) {
    (void)bell;
}

static inline void miniml_bell_wait(miniml_bell *bell, const miniml_atomic *word, unsigned value) {
    AcquireSRWLockExclusive(&bell->lock);
    while (miniml_atomic_load(word) == value)
        SleepConditionVariableSRW(&bell->rung, &bell->lock, INFINITE, 0);
    ReleaseSRWLockExclusive(&bell->lock);
}

static inline void miniml_bell_ring(miniml_bell *bell) {
    AcquireSRWLockExclusive(&bell->lock);
    WakeAllConditionVariable(&bell->rung);
    ReleaseSRWLockExclusive(&bell->lock);
}

#elif (defined(__unix__) || defined(__APPLE__)) && !defined(__wasm__)
#define MINIML_THREADS 1
#include <pthread.h>
#include <sched.h>
#include <signal.h>

static inline unsigned miniml_atomic_load(const miniml_atomic *word) {
    return __atomic_load_n(word, __ATOMIC_SEQ_CST);
}

/* NOLINTBEGIN(readability-non-const-parameter): the built-ins write through it */
static inline void miniml_atomic_store(miniml_atomic *word, unsigned value) {
    __atomic_store_n(word, value, __ATOMIC_SEQ_CST);
}

/* Returns the sum. */
static inline unsigned miniml_atomic_add(miniml_atomic *word, unsigned amount) {
    return __atomic_add_fetch(word, amount, __ATOMIC_SEQ_CST);
}

static inline bool miniml_atomic_change(miniml_atomic *word, unsigned from, unsigned to) {
    return __atomic_compare_exchange_n(word, &from, to, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}
/* NOLINTEND(readability-non-const-parameter) */

/* Leaves the core to its other hardware thread for a moment. */
static inline void miniml_thread_pause(void) {
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb"); /* most cores do nothing for `yield` */
#endif
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declarator */
#define MINIML_THREAD_MAIN(name, argument) void *name(void *(argument))
typedef pthread_t miniml_thread;

typedef struct miniml_bell {
    pthread_mutex_t lock;
    pthread_cond_t rung;
} miniml_bell;

/* The thread starts with signals blocked, so that the host's handlers never run on it, but for
 * those that it raises itself: blocked, they would end the process with no word to the host. */
static inline bool miniml_thread_start(miniml_thread *thread, void *(*body)(void *),
                                       void *argument) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT};
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    for (size_t i = 0; i < MINIML_COUNT(faults); i++)
        sigdelset(&all, faults[i]);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const bool started = pthread_create(thread, NULL, body, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

static inline void miniml_thread_join(miniml_thread thread) {
    pthread_join(thread, NULL);
}

static inline void miniml_thread_yield(void) {
    sched_yield();
}

static inline bool miniml_bell_init(miniml_bell *bell) {
    if (pthread_mutex_init(&bell->lock, NULL))
        return false;
    if (!pthread_cond_init(&bell->rung, NULL))
        return true;
    pthread_mutex_destroy(&bell->lock);
    return false;
}

static inline void miniml_bell_destroy(miniml_bell *bell) {
    pthread_cond_destroy(&bell->rung);
    pthread_mutex_destroy(&bell->lock);
}

/* Sleeps while `*word` is `value`. Whoever changes the word then rings. */
static inline void miniml_bell_wait(miniml_bell *bell, const miniml_atomic *word, unsigned value) {
    pthread_mutex_lock(&bell->lock);
    while (miniml_atomic_load(word) == value)
        pthread_cond_wait(&bell->rung, &bell->lock);
    pthread_mutex_unlock(&bell->lock);
}

static inline void miniml_bell_ring(miniml_bell *bell) {
    pthread_mutex_lock(&bell->lock);
    pthread_cond_broadcast(&bell->rung);
    pthread_mutex_unlock(&bell->lock);
}

#else
#define MINIML_THREADS 0
#endif

#endif
