/* Threads that work for one public call: its own, or those of the caller's pool. A NULL team is the
 * calling thread alone. */
#ifndef MINIML_BASE_TEAM_H
#define MINIML_BASE_TEAM_H

#include "base/base.h"

#define MINIML_MAX_THREADS 256

typedef struct miniml_team miniml_team;

/* Does the items from `begin` up to `end`. No two tasks run at once with the same `member`. */
typedef void miniml_task(void *context, size_t begin, size_t end, size_t member);

/* A team of up to `limit` members (0 for the usable cores), and no more than the job can keep
 * busy, `useful`. It makes do with the threads and memory that it can get, so it cannot fail. */
miniml_team *miniml_team_start(const miniml_allocator *allocator, size_t limit, size_t useful);

/* Ends a team's threads or, if it was borrowed, hands it back. */
void miniml_team_stop(miniml_team *team);

/* Takes up to `most` members of a started team for one call; NULL if another call has it. */
miniml_team *miniml_team_borrow(miniml_team *team, size_t most);

/* Members, counting the caller, who is member 0. */
size_t miniml_team_size(const miniml_team *team);

/* Covers `count` items with tasks and returns when all are done. Who does which item varies from
 * run to run, so no result may depend on it. */
void miniml_team_run(miniml_team *team, size_t count, miniml_task *task, void *context);

#endif
