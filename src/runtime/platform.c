#include "src/runtime/platform.h"

#include <time.h>

void ek_lock_create(ek_lock *lock)
{
    pthread_mutex_init(lock, NULL);
}

void ek_lock_destroy(ek_lock *lock)
{
    pthread_mutex_destroy(lock);
}

void ek_lock_acquire(ek_lock *lock)
{
    pthread_mutex_lock(lock);
}

void ek_lock_release(ek_lock *lock)
{
    pthread_mutex_unlock(lock);
}

double ek_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}
