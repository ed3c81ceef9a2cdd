/* Where written bytes go: a stream of the caller's, or a file that is replaced only once its
 * successor is whole. A sink must not move between its opening and its closing. */
#ifndef MINIML_TEXT_SINK_H
#define MINIML_TEXT_SINK_H

#include "text/buffer.h"

typedef struct miniml_sink {
    miniml_buffer out; /* write here */
    FILE *stream;
    const char *path;        /* as the caller spelled it; NULL for the caller's stream */
    miniml_buffer target;    /* the path, once symbolic links are followed */
    miniml_buffer temporary; /* empty if the bytes go straight to a device or pipe */
    bool in_place;           /* the temporary file is to be copied over the target, not renamed */
    bool torn;               /* that failed halfway, so the temporary file is kept */
    int cause;               /* errno at the first failure */
} miniml_sink;

miniml_status miniml_sink_open(miniml_sink *sink, const char *path,
                               const miniml_allocator *allocator, miniml_error *error);
void miniml_sink_attach(miniml_sink *sink, FILE *stream, const miniml_allocator *allocator);

/* Puts the file in place, unless the writer's `status` or any write was a failure, and returns the
 * first failure. A stream of the caller's is flushed and stays open. */
miniml_status miniml_sink_close(miniml_sink *sink, miniml_status status, miniml_error *error);

/* Whether `path` ends in the lower-case `ending`, in either case. */
bool miniml_path_ends(const char *path, const char *ending);

/* What follows a path's folders. */
const char *miniml_path_name(const char *path);

#endif
