/* The names in a results folder. docs/files.md describes the files. */
#ifndef BOXGATE_RECORDS_FILES_H
#define BOXGATE_RECORDS_FILES_H

#define RUNS_FOLDER "runs"
#define ATTEMPTS_FOLDER "scenario-logs"

#define STDOUT_FILE "stdout.log"
#define STDERR_FILE "stderr.log"
#define REQUEST_FILE "request.json"
#define INVOCATION_FILE "invocation.json"
#define OUTCOME_FILE "outcome.json"
#define BASELINE_FILE "baseline.json"
#define RESULT_FILE "result.json"
/* The copy of what `judge` was given is one of these. */
#define INPUT_TABLE_FILE "input.csv"
#define INPUT_JSON_FILE "input.json"
#define INPUT_TRACE_FOLDER "input-trace"
#define DIGESTS_FILE "SHA256SUMS"
/* There from before an attempt is planned until all its files are on disk. It tells an attempt that
 * was cut short from one whose files were removed later. The gate keeps it locked meanwhile. */
#define UNFINISHED_FILE "UNFINISHED"

#endif
