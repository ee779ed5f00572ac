/* How libboxgate reports failure: a status, and a sentence for people. It never aborts. */
#ifndef BOXGATE_STATUS_H
#define BOXGATE_STATUS_H

#define BG_API __attribute__((visibility("default")))

typedef enum {
    BG_OK = 0,
    BG_ERROR_ARGUMENT,    /* a null pointer, or a value outside its documented range */
    BG_ERROR_SHAPE,       /* tensor shapes that fit no recipe */
    BG_ERROR_LIMIT,       /* past one of the BG_MAX_ limits */
    BG_ERROR_UNSUPPORTED, /* a kernel that this build or this CPU does not have */
    BG_ERROR_BUFFER,      /* a buffer that is short, overlaps another or is malformed */
    BG_ERROR_MEMORY,
    BG_ERROR_TIMEOUT,
    BG_ERROR_SYSTEM,     /* a system call failed */
    BG_ERROR_AMBIGUOUS,  /* shapes that do not tell the recipe: name it */
    BG_ERROR_INPUT_SIZE, /* the model's input size is needed, or is not the one that was given */
    BG_ERROR_READING,    /* values that cannot be what the plan takes them for */
} bg_status;

/* Filled in when a call fails and left alone otherwise. Every `error` argument may be NULL. */
typedef struct {
    char message[1024];
} bg_error;

#endif
