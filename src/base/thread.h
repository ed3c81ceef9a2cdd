/* The few thread primitives that a team needs, over POSIX or Windows. */
#ifndef MINIML_BASE_THREAD_H
#define MINIML_BASE_THREAD_H

#include "base/base.h"

#if defined(MINIML_PORTABLE) || defined(MINIML_NO_THREADS) || !defined(__GNUC__)
#define MINIML_THREADS 0

#elif defined(_WIN32)
#define MINIML_THREADS 1
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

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

static inline void miniml_bell_wait(miniml_bell *bell, const unsigned *word, unsigned value) {
    AcquireSRWLockExclusive(&bell->lock);
    while (__atomic_load_n(word, __ATOMIC_SEQ_CST) == value)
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

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declarator */
#define MINIML_THREAD_MAIN(name, argument) void *name(void *(argument))
typedef pthread_t miniml_thread;

typedef struct miniml_bell {
    pthread_mutex_t lock;
    pthread_cond_t rung;
} miniml_bell;

/* The thread starts with signals blocked, so that the host's handlers never run on it. */
static inline bool miniml_thread_start(miniml_thread *thread, void *(*body)(void *),
                                       void *argument) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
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
static inline void miniml_bell_wait(miniml_bell *bell, const unsigned *word, unsigned value) {
    pthread_mutex_lock(&bell->lock);
    while (__atomic_load_n(word, __ATOMIC_SEQ_CST) == value)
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
