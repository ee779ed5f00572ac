boxgate(1)

# NAME

boxgate - a latency gate for SSD BoxDecode

# SYNOPSIS

*boxgate* _command_ [_option_...]

# DESCRIPTION

boxgate replays SSD head tensors through a decoder, holds the p99 of two spans to
their limits, keeps the evidence of every attempt, and says why one failed. Each
command has *--help* with its defaults and an example, as does *boxgate help*
_command_; *--help-all* adds the options of Neat's runner. Those that print a finding
have *--json*. The full manual is in _share/doc/boxgate/docs_.

*verify*, *report* and *compare* take a results folder, or a .tar.gz or .zip of one.

# COMMANDS

*run* [_scenario_...] [*--retries* _n_]
	Run the gate. Takes the gate, work and decode options. A failure that a busy
	machine disturbed is run again, _n_ times at most.

*decode* _fixture_ [*--wire* _file_] [*--coco* _file_] [*--draw* _file_] [*--pictures* _dir_]
	Print how the input was read and its detections, write their BBOX bytes, or draw
	them over each frame's photograph in an HTML page. Takes the decode options.

*diagnose* [_scenario_] [*--from* _results_]
	Rerun on the instrumented build, and say where the time went, in which
	function and how often. Takes the
	options of *run*.

*trace* _folder_
	Show the spans, outliers and loss in a retained LTTng trace.

*judge* _input_ [*--limit* _name_=_time_]... [*--scenario* _id_] [*--skip* _n_]
	Hold a table of spans, Chrome trace JSON or an LTTng trace to limits, and record
	the attempt. *--limit* inference=16ms sets a span's p99 limit, as do
	*--backend-p99-ms* and *--stage-p99-ms*; with none, *--profile* or *--profile-dir*
	gives the limits. *--skip* leaves out warm-up frames. Where one group would hide in
	the whole, *--by* _column_ judges each, *--where* _column_=_value_ picks one, and
	*--pool* accepts the mixture. Takes *--results-dir*, *--machine* and *--revision*.

*verify* _results_
	Check digests, recompute every verdict, and say where each scenario stands on
	each machine. The exit status is that of the worst standing.

*report* _results_... [*--format* html|markdown|junit|json|perfetto] [*--output* _file_]
	Write a report. For several folders, it leads with each scenario's latest
	standing on each machine, and names the steps in p50 and p99.

*baseline* _folder_ [*--scenario* _id_] [*--runs* _n_] [*--margin* _percent_] [*--force*]
	Write a profile for your own frames or decoder. Limits are measured unless
	*--backend-p99-ms* and *--stage-p99-ms* give them. A provider's output is recorded
	as its reference. Without *--scenario*, the scenario is the profile's only
	one, or else is named after the recipe. With *--recording* _input_, write a profile for *judge* instead,
	with limits from those spans.

*compare* _a_ _b_, or *compare* *--a* _options_ *--b* _options_ [*--pairs* _n_]
	Say whether B is slower than A by more than *--threshold* percent. A side may
	name another boxgate with *--installation* _prefix_. *--profile-dir* _dir_ and
	*--scenario* _id_ give both sides a profile's work. Exits 1 if B is slower or
	lacks a measurement, and 0 if it is faster, the same or inconclusive.
	With *--bisect*, an inconclusive comparison or a broken side B exits 125, and
	any other error 128.

*bench* [_fixture_] [*--density* _share_] [*--headroom*]
	Time each kernel against the read floor, or raise the load until a limit breaks.
	*--profile-dir* _dir_ and *--scenario* _id_ give it a profile's work.

*doctor*
	Say whether this machine is fit to measure on.

*devkit* _host_ [*--bundle* _dir_] [*--ssh-config* _file_] [*--remote-dir* _dir_] -- _command_...
	Run a command on a board, and bring the evidence back. *--fetch*, in place
	of a command, gets what a lost connection left there. The connection is lost
	after *--timeout* _seconds_ of silence (30). *--cache-size* _mib_ bounds the
	files that the board keeps (256).

*supervisor* serve|status|shutdown [*--config* _file_] [*--state-dir* _dir_]
	Own hardware-test processes in an admitted scope. With *--print-config*,
	print the config that admits each command line after a --.

# GATE OPTIONS

*--profile* _name_, *--profile-dir* _dir_
	A shipped profile, or your own.

*--results-dir* _dir_, *--scenario-timeout-sec* _seconds_
	Where the evidence goes, and each scenario's deadline.

*--machine* _name_, *--revision* _text_
	What the results call this machine (default: its host name), and the code
	under test (default: *GITHUB_SHA* or *CI_COMMIT_SHA*). A failure is cleared
	only by a pass under the same machine name.

*--include-long*, *--allow-skip*, *--failfast-only*
	Run the long scenarios too; exit 0 on a skip; only check the profile.

*--trace*, *--trace-dir* _dir_, *--power*, *--wrapper* _command_
	Record an LTTng trace; sample power; start scenarios with a prefix.

*--repo-root* _dir_, *--build-dir* _dir_, *--prebuilt-tests-dir* _dir_, *--suite* _name_
	As in Neat's runner.

# WORK OPTIONS

*--fixture* _path_, *--iterations* _n_, *--warmup* _n_, *--duration* _time_
	What to replay, and for how long.

*--input-cache* cold|warm, *--cpu* _n_, *--rate* _hz_
	Cache state, pinning and pacing.

*--priority* _n_, *--input-memory* _device_
	Run under SCHED_FIFO; keep frames in dma-bufs from a dma-heap or _/dev/udmabuf_.

*--dispatch* continuation|queued, *--workers* _n_, *--streams* _n_
	How frames reach threads.

# DECODE OPTIONS

*--score-threshold*, *--iou-threshold*, *--top-k*, *--pre-nms-top-k*, *--classes*
	Which boxes are kept.

*--selection* best_class|all_classes, *--nms* per_class|any_class|none, *--clip* before_nms|after_nms
	The modes.

*--dtype* int8|uint8|bf16|fp32|fp16, *--storage* hwc|chw|cblock|hwc16|saved, *--tile* _HxWxC_, *--cell-align* _bytes_
	How the tensors lie in memory. A fixture stays as it was saved by default,
	and the shipped frames are cblock.

*--kernel* _name_, *--provider* _file_, *--python* _interpreter_
	Which decoder runs.

*--recipe*, *--manifest*, *--background*, *--activation*, *--priors*, *--prior-format*, *--anchors*, *--variances*, *--channel-order*, *--box-order*, *--bins*, *--cell-offset*, *--scale-xy*, *--keypoints*, *--angle*
	What the model is, where its shapes do not tell.

*--image-size* _WxH_, *--input-size* _WxH_, *--resize* stretch|letterbox|letterbox_top_left|crop
	The source image, the model's input, and how one became the other.

*--loc* _names_, *--conf* _names_, *--labels* _file_, *--as-given*
	Which arrays are the heads; class names; skip the checks that the input is plausible.

*--expected* _file_, *--score-tolerance* _score_, *--pixel-tolerance* _pixels_
	Detections that must match, and how closely.

# ENVIRONMENT

*SIMA_HARDWARE_SUPERVISOR_SOCKET*
	Launch scenarios only through this supervisor.

*SIMA_NEAT_METRICS_RETAIN_TRACE*, *SIMA_NEAT_METRICS_TRACE_DIR*, *SIMA_PERF_POWER*, *SIMA_PERF_SCENARIO_TIMEOUT_SEC*, *SIMA_SSD_PERF_WARMUP*
	The same as their options.

*DEVKIT_SYNC_DEVKIT_IP*, *DEVKIT_SYNC_DEVKIT_USER*, *DEVKIT_SYNC_DEVKIT_PORT*
	The board for *devkit*.

*BOXGATE_LOCK_FILE*, *BOXGATE_SYSFS*, *NO_COLOR*
	Another lock file; another tree of sensors; no colour or progress bars.

# EXIT STATUS

0 passed; 1 failed; 2 bad usage or unreadable input; 77 something was skipped or, from
*verify*, is unproven; 255 the board could not be reached.

# SEE ALSO

*libboxgate*(3)
