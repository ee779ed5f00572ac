/* What `boxgate devkit` and its agent on the board say to each other.
 *
 * The agent is started as `boxgate-agent ROOT TIMEOUT_MS`, and first sends REPLY_DONE with two
 * words: the absolute path of ROOT, and the version of glibc. It then serves one request at a time.
 * Each ends with REPLY_DONE or REPLY_FAILED. Paths are relative to ROOT, which has these folders:
 *
 *   files  each file that was ever sent, once, under its digest
 *   trees  bundles and inputs, as hard links to those; with `files`, a cache of bounded size
 *   runs   a folder for each command, until its evidence has been fetched
 *   work   the commands' working folder
 *
 * The agent exits once the launcher has been silent for the timeout, and its command gets SIGHUP.
 */
#ifndef BOXGATE_DEVKIT_AGENT_PROTOCOL_H
#define BOXGATE_DEVKIT_AGENT_PROTOCOL_H

/* What `boxgate-agent --check` prints. The number changes whenever the messages do. */
#define AGENT_GREETING "boxgate agent 1"

/* The most content in one MESSAGE_DATA. */
enum { AGENT_BLOCK_BYTES = 1 << 16 };

typedef enum {
    /* Either way. */
    MESSAGE_ALIVE = 'a', /* only shows that the sender is there */
    MESSAGE_DATA = 'd',  /* the next bytes of a file */

    /* Words: a folder, the cache's limit in bytes, and each file's cache name, size and path in the
     * folder. The agent sends REPLY_MISSING, and then receives those files in order. If it cannot
     * store one, it exits after REPLY_FAILED. */
    REQUEST_TREE = 'T',
    /* Words: a run's folder, which is made if need be. It is this agent's until the agent and its
     * command have both ended. Fails if it is another's. */
    REQUEST_CLAIM = 'C',
    /* Words: NAME=VALUE for the command's environment. */
    REQUEST_VARIABLES = 'V',
    /* Words: a command. The agent relays its output; REPLY_DONE has its status, as a shell's. */
    REQUEST_RUN = 'R',
    /* Words: a signal's number, for the running command. It has no reply. */
    REQUEST_SIGNAL = 'S',
    /* Words: the start of a name. REPLY_DONE has the runs whose names start so, sorted. */
    REQUEST_LIST = 'L',
    /* Words: a file or a folder. The agent sends all that is there, which may be nothing. */
    REQUEST_FETCH = 'F',
    /* The same, without the files that a REQUEST_TREE put there and nothing has changed since. */
    REQUEST_FETCH_CHANGED = 'G',
    /* Words: a folder, to delete with all that is in it. */
    REQUEST_REMOVE = 'X',

    REPLY_DONE = '.',
    REPLY_FAILED = '!',  /* words: the cause */
    REPLY_MISSING = 'm', /* a byte for each file of the tree: 1 if it must be sent */
    REPLY_STDOUT = 'o',
    REPLY_STDERR = 'e',
    REPLY_FOLDER = 'p', /* words: its path */
    REPLY_FILE = 'f',   /* words: its path; MESSAGE_DATA follows, unless it is empty */
} message_type;

#endif
