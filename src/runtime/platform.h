/* Everything that the library needs from the operating system. */
#ifndef EK_PLATFORM_H
#define EK_PLATFORM_H

#include <pthread.h>

typedef pthread_mutex_t ek_lock;

#define EK_LOCK_INIT PTHREAD_MUTEX_INITIALIZER

void ek_lock_create(ek_lock *lock);
void ek_lock_destroy(ek_lock *lock);
void ek_lock_acquire(ek_lock *lock);
void ek_lock_release(ek_lock *lock);

/* Milliseconds on a clock that never goes back. */
double ek_now_ms(void);

#endif
