boxgate(1)

# NAME

boxgate - gate the latency of a detection decoder or of any pipeline's spans, and decode SSD and YOLO outputs

# SYNOPSIS

*boxgate* _command_ [_option_...]

*boxgate help* [_command_]

*boxgate --version*

# DESCRIPTION

boxgate times a decoder on saved frames, or reads the times that your application
recorded. It holds their p99 to limits, keeps the evidence of every attempt, and says
why one failed. Its own decoder turns the outputs of SSD and YOLO models into boxes,
masks and keypoints.

This page lists every command and option. Each command also has *-h* or *--help*, and
*--help-all* adds the options of Neat's runner. The tutorial, the guides and the meaning
of each term are in _share/doc/boxgate/docs_.

No option that names an output replaces an input, an archive, a result or evidence. That exits 2.

Archives inside an archive are opened, up to three deep, under *TMPDIR*. One is refused if it is
damaged, holds over 4 GiB or 100,000 files, or has another kind of archive, a device, a pipe, or a
path or link that is absolute or contains "..". To add a rerun to one, unpack it yourself.

; From here to the next comment, tools/manual_page.py writes this page.

# COMMANDS

## boxgate baseline [OPTION...] DIR

Measure limits for your own frames, decoder or spans. Writes a profile into DIR, for *run*
or *judge* to take with --profile-dir. A limit that you do not give is measured. A
provider's detections are saved, and later runs must match them. A new scenario is named
after its recipe, unless you give --scenario.

```
boxgate baseline perf/profile --fixture perf/frames --provider build/decoder.so
```

*--recording*=INPUT
	Measure the limits from these recorded spans, and write a profile for *judge*

*--scenario*=ID
	The scenario's name (default: the profile's only one)

*--runs*=N
	How many runs to measure the limits from (default: 10)

*--margin*=PERCENT
	How far above the worst run's p99 to set a limit (default: 100)

*--force*
	Replace the scenario's existing files

*--json*
	Print one JSON document

*--backend-p99-ms*=MS
	The p99 limit of the backend span, which is the decoding itself

*--stage-p99-ms*=MS
	The p99 limit of the stage span, which adds conversions and the handling of buffers

*--limit*=NAME=TIME
	A recorded span's p99 limit, as in inference=16ms

It also takes the options under "Which of a recording's spans count", "The work that is
measured", "The decoder, and the memory that it reads", "Which boxes are kept", "Checking
the detections", "The model and the image, where the files do not tell".

## boxgate judge [OPTION...] INPUT

Hold the times that your application recorded to limits. INPUT is a table of spans such as a
CSV, Chrome trace JSON, or an LTTng trace. Give each span's limit with --limit, or take the
limits from a profile. The verdict and its evidence go into a results folder, as those of
*run* do.

```
boxgate judge spans.csv --limit inference=16ms --limit end_to_end=33ms
```

*--profile*=host|modalix\_default
	A shipped profile (default: the one for this machine)

*--profile-dir*=DIR
	A profile of your own, as *baseline* writes it

*--results-dir*=DIR
	Where results and evidence go (default: boxgate-results)

*--machine*=NAME
	The machine's name in the results (default: its host name, or devkit's HOST)

*--revision*=TEXT
	The revision under test (default: GITHUB\_SHA or CI\_COMMIT\_SHA)

*--scenario*=ID
	The scenario's name (default: the profile's only one)

*--json*
	Print one JSON document

*--backend-p99-ms*=MS
	The p99 limit of the backend span, which is the decoding itself

*--stage-p99-ms*=MS
	The p99 limit of the stage span, which adds conversions and the handling of buffers

*--limit*=NAME=TIME
	A recorded span's p99 limit, as in inference=16ms

It also takes the options under "Which of a recording's spans count".

## boxgate run [OPTION...] [SCENARIO...]

Time a decoder on saved frames, and hold it to its limits. Runs the scenarios of a profile,
or only those that you name, and keeps the evidence in a results folder. An option that
changes what is measured or checked makes the run diagnostic: it gets a verdict, but it
proves no pass and clears no failure.

```
boxgate run --profile host --results-dir results
```

*--retries*=N
	If a scenario fails while the machine is busy with other work, run it again, at most N times

*--json*
	Print one JSON document

It also takes the options under "The gate and its results", "The work that is measured",
"The decoder, and the memory that it reads", "Which boxes are kept", "Checking the
detections", "The model and the image, where the files do not tell", "As in Neat's runner".

## boxgate report [OPTION...] RESULTS...

Write a report of one results folder, or the history of many. Given several folders, the
report starts with each scenario's latest standing on each machine, and says when its p50 or
p99 changed. Each of RESULTS is a folder, or a .tar.gz or .zip of one.

```
boxgate report results/week-* -o report.html
```

*--format*=html|markdown|junit|json|perfetto
	The report's format (default: by the file's ending, else html)

*-o, --output*=FILE
	The file to write (default: stdout)

## boxgate verify [OPTION...] RESULTS

Say whether the attempts in a results folder add up to a pass. Checks that the evidence is
unchanged, works out every verdict again, and says where each scenario stands on each
machine. The exit status is that of the worst standing. RESULTS is a folder, or a .tar.gz
or .zip of one.

```
boxgate verify boxgate-results
```

*--allow-skip*
	Exit 0, not 77, when a scenario was skipped or has no pass that counts

*--json*
	Print one JSON document

## boxgate bench [OPTION...] [FIXTURE]

Time each kernel, or find how much load the limits allow. Shows each kernel's time beside
the read floor, which is the time that it takes just to read the tensors once.

```
boxgate bench --recipe ssd300-v1 --dtype bf16
```

*--profile-dir*=DIR
	A profile of your own, as *baseline* writes it

*--scenario*=ID
	The scenario's name (default: the profile's only one)

*--density*=0..1
	Use made-up frames, in which this share of the anchors pass the score threshold

*--headroom*
	Raise the load until a limit is broken

*--json*
	Print one JSON document

*--backend-p99-ms*=MS
	The p99 limit of the backend span, which is the decoding itself

*--stage-p99-ms*=MS
	The p99 limit of the stage span, which adds conversions and the handling of buffers

It also takes the options under "The work that is measured", "The decoder, and the memory
that it reads", "Which boxes are kept", "Checking the detections", "The model and the image,
where the files do not tell".

## boxgate compare [OPTION...] [RESULTS_A RESULTS_B]

Say whether B is slower than A. Compares two results folders, or measures two sets of
options, --a and --b, in turns. Exits 1 if B is slower, has failed or lacks a measurement.
Exits 0 if it is faster or the same, or if the comparison is inconclusive.

```
boxgate compare --a '--provider old.so' --b '--provider new.so'
```

*--profile-dir*=DIR
	A profile of your own, as *baseline* writes it

*--scenario*=ID
	The scenario's name (default: the profile's only one)

*--a*='OPTIONS'
	Measure side A with these options. --installation PREFIX among them measures another
	boxgate's decoder

*--b*='OPTIONS'
	The same for side B. Options outside --a and --b apply to both sides, as does --profile-dir

*--threshold*=PERCENT
	The smallest difference that counts as slower or faster (default: 2)

*--pairs*=N
	How many times to run each side (default: as many as fit in 5 s, and at least 12)

*--bisect*
	For *git bisect run*: exit 125 (skip) if the comparison is inconclusive or side B is broken,
	and 128 (stop) on any other error

*--json*
	Print one JSON document

It also takes the options under "The work that is measured", "The decoder, and the memory
that it reads", "Which boxes are kept", "Checking the detections", "The model and the image,
where the files do not tell".

## boxgate diagnose [OPTION...] [SCENARIO]

Run a scenario again, and say where its time goes. Times each step of the decoder and
samples its functions. The attempt is always diagnostic, so it clears no failure.

```
boxgate diagnose --from boxgate-results
```

*--from*=RESULTS
	Repeat what failed in this results folder, and add the diagnosis to it

*--json*
	Print one JSON document

It also takes the options under "The gate and its results", "The work that is measured",
"The decoder, and the memory that it reads", "Which boxes are kept", "Checking the
detections", "The model and the image, where the files do not tell", "As in Neat's runner".

## boxgate trace [OPTION...] CTF_DIR

Show the spans, slowest frames and lost events of an LTTng trace. CTF\_DIR is the folder of
a trace, such as one that *run --trace* kept.

```
boxgate trace boxgate-results/scenario-logs/ssd_mobilenet_boxdecode-1a2b3c4d
```

*--json*
	Print one JSON document

## boxgate decode [OPTION...] FIXTURE

Turn an SSD's or a YOLO's saved outputs into detections. FIXTURE is a file of one frame's
tensors, such as a .npz, or a folder of frames. The model is recognised by the tensors'
shapes. Prints how they were read, and then the detections.

```
boxgate decode frame.npz --score-threshold 0.5
```

*--wire*=FILE
	Write each frame's boxes in Neat's BBOX format; - for stdout

*--coco*=FILE
	Write the detections as COCO results, for pycocotools

*--draw*=FILE
	Write an HTML page of the boxes over each photograph

*--pictures*=DIR
	Where the photographs are (default: beside the frames)

*--json*
	Print one JSON document

It also takes the options under "The decoder, and the memory that it reads", "Which boxes
are kept", "Checking the detections", "The model and the image, where the files do not
tell".

## boxgate devkit [OPTION...] [USER@]HOST -- COMMAND [ARGUMENT...]

Run a command on a board, and bring the evidence back. Sends boxgate, and the files that
COMMAND names, over ssh. Nothing needs to be installed on the board. If the connection is
lost, --fetch gets what was left there.

```
boxgate devkit root@devkit -- run --trace
```

*--results-dir*=DIR
	Where results and evidence go (default: boxgate-results)

*--machine*=NAME
	The machine's name in the results (default: its host name, or devkit's HOST)

*--bundle*=DIR
	The build of boxgate to send (default: the one for the board's architecture)

*--ssh-config*=FILE
	Use this file in place of your own ssh config

*--remote-dir*=DIR
	boxgate's folder on the board (default: .cache/boxgate)

*--fetch*
	Only bring back evidence that was left on the board

*--timeout*=SECONDS
	Give up when the board has been silent for this long (default: 30)

*--cache-size*=MIB
	How much of what was sent the board may keep for the next launch (default: 256)

## boxgate doctor [OPTION...]

Say whether this machine is fit to measure on. Looks for what would make times unsteady or
stop a trace from being recorded, and says how to mend it.

```
boxgate doctor --json
```

*--json*
	Print one JSON document

## boxgate supervisor [OPTION...] serve|status|shutdown

Let only approved tests run on a shared board. Takes the place of Neat's hardware
supervisor. *serve* starts the launches that its config admits, and no others, and owns
their processes. *status* says how that is going, and *shutdown* ends it.

```
boxgate supervisor serve --print-config -- run > scope.json && boxgate supervisor serve --config scope.json
```

*--config*=FILE
	The file that says which launches are admitted

*--print-config*
	Print a config that admits the boxgate commands that follow, each after a --

*--state-dir*=DIR
	Where the supervisor keeps its socket, state and logs (default: boxgate-supervisor)

*--json*
	Print one JSON document

# OPTIONS OF SEVERAL COMMANDS

## Which of a recording's spans count

*--by*=COLUMN
	Group the rows by this column, such as a camera's name, and hold each group to the limits

*--where*=COLUMN=VALUE
	Take only the rows that have this value

*--pool*
	Hold only all the rows together to the limits, even if one group of them is over

*--skip*=N
	Leave out the first N of each span, as warm-up

## The work that is measured

*--fixture*=PATH
	Frames to replay (default: the shipped ones)

*--test-reading*
	Test a profile's frames as decode does; --fixture implies it

*--iterations*=N
	How many frames to measure (default: the profile's)

*--warmup*=N
	How many frames to decode before measuring (default: 25)

*--input-cache*=cold|warm
	Whether each frame is first evicted from the CPU's caches (cold) or not (default: cold)

*--input-memory*=DEVICE
	Keep frames in dma-bufs from this dma-heap, or /dev/udmabuf

*--dispatch*=continuation|queued
	Whether a frame's steps follow each other on one thread, or each waits in a queue (default:
	continuation)

*--workers*=N
	How many threads decode (default: 2)

*--streams*=N
	How many streams, such as cameras, send frames at once (default: 1)

*--rate*=HZ
	Frames a second on each stream (default: as fast as they are decoded)

*--duration*=TIME
	Measure for this long, such as 90s or 10m

*--cpu*=N
	Pin the scenario to this CPU

*--priority*=N
	Run the scenario under SCHED\_FIFO with this priority

## The decoder, and the memory that it reads

*--dtype*=int8|uint8|bf16|fp32|fp16
	Element type to decode from (default: the fixture's)

*--storage*=hwc|chw|cblock|hwc16|saved
	Memory layout to decode from (default: as saved, but cblock for the shipped frames)

*--tile*=HxWxC
	Tile of cblock or hwc16 (default: the whole tensor)

*--cell-align*=BYTES
	Pad each hwc cell to a multiple of this

*--kernel*=NAME
	Which of boxgate's decoders runs: auto, reference, portable, avx2, avx512 or neon (default:
	auto)

*--provider*=FILE
	Use your own decoder: a shared library or a Python file

*--python*=EXE
	The interpreter of a Python provider (default: python3)

## Which boxes are kept

*--score-threshold*=SCORE
	Drop a box whose score is lower than this (default: 0.3)

*--iou-threshold*=IOU
	Drop a box that overlaps a better one by more than this (default: 0.6)

*--top-k*=N
	Keep at most this many boxes in a frame (default: 24)

*--selection*=best\_class|all\_classes
	Whether an anchor gives a box for its best class only, or for each class (default: the
	recipe's)

*--nms*=per\_class|any\_class|none
	Which boxes suppress each other (default: the recipe's)

*--pre-nms-top-k*=N
	Let only a class's N best boxes into NMS

*--clip*=before\_nms|after\_nms
	When boxes are clipped to the image (default: the recipe's)

*--classes*=N
	Consider only class ids below N

## Checking the detections

*--expected*=FILE
	The right detections, in the form that *decode --json* prints

*--score-tolerance*=SCORE
	How far a score may be from the expected one (default: 0.0001)

*--pixel-tolerance*=PIXELS
	How far a corner may be from the expected one (default: 1)

## The model and the image, where the files do not tell

*--recipe*=NAME
	The model's family, such as yolov8 (default: told by the shapes)

*--background*=first|last|none
	Which class is the background (default: the recipe's)

*--activation*=sigmoid|softmax|none
	What turns logits into scores (default: the recipe's)

*--image-size*=WxH
	The original image's size in pixels (default: the fixture's)

*--input-size*=WxH
	The size of the model's input in pixels

*--resize*=stretch|letterbox|letterbox\_top\_left|crop
	How the image was fitted to the model's input (default: the recipe's)

*--manifest*=FILE
	The Neat package's \*\_mpk.json that describes raw .bin dumps

*--loc*=NAME,...
	The names of the arrays of box offsets, level by level

*--conf*=NAME,...
	The names of the arrays of class scores, or of those that hold both boxes and scores, level
	by level

*--priors*=FILE
	An SSD's own prior boxes, four numbers each

*--prior-format*=cycxhw|cxcywh|yxyx|xyxy
	The four numbers of a prior (default: cycxhw)

*--anchors*=W,H,...
	YOLOv5's or Darknet's anchors in pixels, level by level

*--keypoints*=PxD
	P keypoints of 3 values, or of 2 without visibility

*--angle*=sigmoid|radians
	What a rotated box's angle holds (default: the recipe's)

*--variances*=V,V[,V,V]
	An SSD's centre and size variances (default: 0.1,0.2)

*--channel-order*=anchor\_major|anchor\_minor
	Whether each anchor's channels lie together (anchor\_major) or each channel's anchors do
	(default: the recipe's)

*--box-order*=yxhw|xywh
	Order of the four offsets (default: the recipe's)

*--bins*=N
	Values for each side of a box, as in YOLOv8's reg\_max (default: the recipe's)

*--cell-offset*=0|0.5
	Whether a box is measured from its cell's corner or centre (default: the recipe's)

*--scale-xy*=K
	Darknet's scale\_x\_y (default: 1)

*--as-given*
	Decode the tensors even if their values look wrong for the model

*--labels*=FILE
	A file of class names

## The gate and its results

*--profile*=host|modalix\_default
	A shipped profile (default: the one for this machine)

*--profile-dir*=DIR
	A profile of your own, as *baseline* writes it

*--results-dir*=DIR
	Where results and evidence go (default: boxgate-results)

*--machine*=NAME
	The machine's name in the results (default: its host name, or devkit's HOST)

*--revision*=TEXT
	The revision under test (default: GITHUB\_SHA or CI\_COMMIT\_SHA)

*--scenario-timeout-sec*=SECONDS
	Fail a scenario that takes longer than this (default: 180)

*--trace*
	Record and keep an LTTng trace

*--trace-dir*=DIR
	Record an LTTng trace under this folder

*--power*
	Sample the power sensors

*--wrapper*=CMD
	Start scenarios with this prefix, such as 'perf record'

*--allow-skip*
	Exit 0, not 77, when a scenario was skipped or has no pass that counts

*--include-long*
	Run the profile's long scenarios too

## As in Neat's runner

*--repo-root*=DIR
	A Neat checkout. Scenarios run in it, and relative paths start from it

*--build-dir*=DIR
	Neat's build folder (default: build-perf-gate)

*--prebuilt-tests-dir*=DIR
	The folder of Neat's scenario programs

*--failfast-only*
	Check the profile and measure nothing

*--suite*=NAME
	Neat's suite: encoder is refused, and any other means the profile's scenarios

; The rest is written by hand.

# DETAILS OF COMMANDS AND OPTIONS

*run*
	Without names, it takes every scenario that is not long. A name that the profile does not
	have is bad usage, and leaves no record. A profile that cannot be read is recorded as a
	failure of its scenarios or, if their names are unknown, of those that the results folder
	last ran. Every retried attempt is kept, so a pass after one is called flaky.

*baseline*
	*--force* replaces that scenario's own files, and no others. A new scenario is named after
	the recipe: yolov8_boxdecode, boxdecode under *--recipe* none, and ssd_mobilenet_boxdecode
	for any SSD. With *--recording* it is named pipeline. No limit is derived from runs whose
	p99 was raised by more than a quarter by waits for a CPU. A recording is refused if its slow
	start would more than double a limit. Give *--skip* to leave those rows out, or *--skip 0* to
	keep them.

*judge*
	With *--limit*, the scenario is named pipeline. *--skip* applies to each span in each group.
	*--machine* defaults to the host that an LTTng trace names. The names backend and stage
	mean BoxDecode's two spans.

*trace*
	It exits 1 if events are lost, unmatched or repeated, and 2 if the trace is truncated,
	corrupt, empty or of something else.

*report*
	Without *--format*, the ending of *--output* decides, and .json means perfetto. Markdown
	stays under 1 MiB, and is also appended to *GITHUB_STEP_SUMMARY*. In JUnit, a span's time
	is its p99, and UNPROVEN is skipped.

*compare*
	Options outside *--a* and *--b* apply to both. Live sides may do different work, and the
	output names each difference. A provider's recorded output holds for one threshold only, so
	give each side its own *--expected* if their thresholds differ.

*bench*
	*--headroom* raises the load until a p99 limit breaks twice: first the candidates in a
	synthetic frame, then the streams at *--rate*. The streams must also keep up, with
	boxgate's own eviction and checks counted against them.

*devkit*
	It runs *run*, *diagnose*, *judge*, *bench*, *doctor*, *baseline*, *compare* or *decode*.
	The default bundle is the first that suits the board, of _PREFIX/lib/boxgate-bundles/ARCH_,
	_build/bundles/ARCH_ and this installation; a bundle must be of this version. The board's
	name is _host_ without the user, with :_port_ if *DEVKIT_SYNC_DEVKIT_PORT* is not 22.
	The host entry's port forwards, RemoteCommand, StdinNull and SessionType are ignored.

	The two ends exchange a few bytes six times in each *--timeout*, also during a measurement.
	A launcher that is suspended for longer loses its run. At a terminal, the login may take
	two minutes. A second Ctrl-C leaves without waiting for the evidence.

	When the cache is full, or would leave under 32 MiB of the disk, the least recently used
	files go. The folders _files_ and _trees_ on the board may be deleted between runs; _runs_
	holds evidence. If the cache has dropped a failure's files, *diagnose --from* needs
	*--profile-dir*.

	The paths of *--input-memory*, *--wrapper*, *--installation* and Neat's options are the
	board's own. The only variables that travel are the SIMA\_ ones under ENVIRONMENT, and a
	trace folder becomes *--trace*. With *--wrapper* 'qemu-aarch64 -L /usr/aarch64-linux-gnu',
	an AArch64 bundle runs on an x86 host, which checks its output and ends in a SKIP.

*--scenario-timeout-sec*
	It counts from the launch. The default is 180, plus the time that pacing or *--duration* needs.

*--trace*
	It uses a running session daemon, or starts one that ends with the run; neither needs root.
	Warm-up frames emit no event, so the first measured frame bears the first event's cost.
	A scenario that is another program owns its session, and only gets the two trace variables.

*--input-cache*
	cold evicts each input from the CPU caches; warm reads it just before its frame.

*--rate*
	Frames are released at absolute deadlines. A start is late if it is a tenth of the period behind.

*--duration*
	A soak holds 88 bytes a frame. Without *--rate* it ends early at 10,000,000 frames. With
	*--rate*, one that is too short for the profile's min_samples fails before it runs.

*--dispatch*
	With continuation, the thread that finishes one step of a frame takes the next. With queued,
	every step goes through the workers' queue, as in Neat.

*--input-memory*
	*doctor* lists the devices. Linux's own heaps synchronise a buffer only for devices that have
	mapped it, and boxgate attaches none, so a heap understates that cost. udmabuf always synchronises.

*--priority*
	An ordinary user needs ulimit -r _n_, which rtprio in _/etc/security/limits.conf_ allows. A
	container needs --cap-add SYS_NICE. A cgroup whose cpu.rt_runtime_us is 0 needs a budget, as
	from Docker's --cpu-rt-runtime. For another program, start its command with chrt -f _n_.
	An unpaced run keeps its CPU from ordinary processes, except for the 50 ms of each second
	that Linux gives back to them, which shows as a wait in one frame.

*--repo-root*
	With *--build-dir* or *--prebuilt-tests-dir* but neither this nor *--profile-dir*, the working
	folder is the root. The run then also adds a table to *GITHUB_STEP_SUMMARY*, and removes
	_hardware-fail-stop-summary.json_.

# FIXTURES

A fixture is an .npz, a lone .npy, a folder of them in name order, or a _fixture.json_. A
folder's .npy files are frames only if it has no .npz. _share/doc/boxgate/docs/your-model.md_ shows how to
save them.

## Arrays

The plainest form has _loc0_, _conf0_, _loc1_ and so on as [H, W, channels], with _obj0_ for YOLOX,
or _head0_ alone where the recipe has one head. These give the same detections:

- compressed or not; NPY versions 1 to 3; Fortran order; either byte order;
- extra arrays. Those that are not used are never parsed, so they may be pickled;
- a leading batch axis; channels first; a spare axis, as in [1, 84, 8400, 1];
- other names in any order. Where nothing tells the heads apart, give *--loc* and *--conf*;
- a level's heads concatenated as boxes, objectness and classes, as in [1, 144, H, W] or ncnn's [N, 144];
- anchors on an axis of their own: [1, 3, H, W, 85], [1, H, W, 3, 85] or [1, 3, 85, H, W];
- a level's cells flattened, as [1, H\*W, C];
- Rockchip's blocks, [1, C/16, H, W, 16], where *--classes* leaves out any padding;
- all levels joined, as [N, 4] and [N, C] or their transposes, and an SSD's also flattened. This is
  not so for YOLOv5, nor for NVIDIA's [4, 8732], whose anchors are in another order;
- a stock export either way round. Its boxes are fractions of the input if no centre is past 4.

int8 and uint8 with one scale, float16, and bfloat16 (NumPy's V2) are decoded as they are. All else
is decoded as fp32. So is float16 for a provider, and in the gate unless *--dtype fp16* is given.

Scales and zero points are _NAME_scale_ and _NAME_zero_point_, where NAME is an array's name, or
loc, conf, obj or head. Each has one value, one for each level, or one for each channel. Frames with
different scales or types can share a fixture under *--dtype* fp32. For floats without a scale,
*--dtype* int8 derives one for each tensor from the range of all the frames.

Frames keep the first file's layout. *--tile* alone implies cblock, and *--cell-align* hwc. The arrays
of geometry may have a row for each frame of a batch.

After the first 33 million values, only every 64th frame is used to test the reading.

## Priors

A file of priors is .npy, .npz, JSON, or text with spaces, commas, tabs or semicolons. Its
shape is [N, 4], [4, N], flat, or Caffe's [1, 2, 4\*N], which also gives the variances. A heading such as
cx,cy,w,h or xmin,ymin,xmax,ymax gives the format, and a column of text is left out. The units are
fractions of the input, or its pixels. Joined heads need no *--channel-order*, and a model with one
score for each anchor has no background.

Without *--priors*, a frame's own arrays are used if their names contain anchor, prior or default_box.
They replace the priors of a recipe whose shapes fit, and the rest of that recipe stays. For yolov5
and darknet, _anchors_ or _anchor_grid_ in pixels stand for *--anchors*.

## Labels

*--labels* reads these forms:

- a name on each line, with or without the background;
- an id and a name on each line, as in "0 person", "1: person", "1,person" or "person,1";
- TensorFlow's pbtxt;
- YAML with _names_, as in Ultralytics' _data.yaml_;
- JSON, or a Python list or dictionary, including _id2label_ and COCO's _categories_.

An id is normally a column's number. If the background is first and id 0 names a real class, id 0 is
column 1. If the background is not first, id 0 names no class, and the last id would be past the
model's classes, id 1 is column 0.

## fixture.json

It lists _frames_, relative to itself. It may set the options of decoding, spelled with underscores,
and the scales and zero points of loc, conf, obj and head. Flags win over the file, and the file wins
over the frames. A fixture is data, so one that names a _provider_ or _python_ is refused.

```
{"frames": ["day/", "night.npz"], "score_threshold": 0.4,
 "conf_scale": 0.04, "conf_zero_point": 90}
```

_heads_ describes a raw .bin dump. Each has a _name_, a _shape_ as [H, W, C] and a _dtype_. It may have
_storage_ (by default hwc), _tile_, _stride_, _scale_ and _zero_point_. Where tiles split both space and
channels, _tile_order_ is channels_last or channels_first. Without it, boxgate takes the order in which
the first dump is smoother, and asks if it cannot tell.

## Neat's manifest

*--manifest* gives each head's shape, type, layout and scale, and the model's input size, but not the
image's size. Its _q_scale_ is the reciprocal of a scale. Heads named class_prob_N hold probabilities.
boxgate follows each output of the MLA plugin through the unpack, slice, detessellation, dequantization
and cast transforms, and refuses any other step by name.

# JSON OUTPUT

*run*
	_results_ has each scenario's last attempt, and _retried_ the earlier ones. _not_run_ names
	Neat's standard scenarios that had neither baseline nor program.

*verify*
	_status_, _problems_, _ignored_, _not_run_ and _scenarios_. Each standing has _scenario_id_,
	_machine_, _status_, _flaky_, _note_, _next_step_, the deciding _result_, and _attempts_.

*diagnose*
	_finding_, _explanation_, _next_step_, _remarks_, _counters_ and _result_. _period_ is N if
	every Nth frame of a stream is slow, four times or more, and otherwise null. _stacks_ has the
	commonest first, with _samples_, _calls_ from the innermost outward, and _function_, the
	first of those outside the system's libraries.

	_typical_ is the middle frame, _slow_ the middle one of those that the finding explains, and
	_slowest_ the five slowest. Each has _frame_id_, _input_, _stage_ns_, _phases_ns_, _parts_ns_
	(computing, page_faults, sleeping, waiting), _page_faults_, _allocations_ and
	_allocated_bytes_. Each of _inputs_ has _input_, _frames_, _candidates_, _decode_p50_ms_,
	_stage_p50_ms_, _stage_max_ms_ and _crowded_.

*compare*
	_verdict_, _problems_, _notes_ and _changes_. A change is one span's p50 or p99, with both
	sides' machines, runs and milliseconds, _change_percent_, its interval, and its own _verdict_.

*report --format json*
	_status_, _problems_, _notes_ and _series_. A series has _scenario_id_, _machine_, the number
	of _runs_, _steps_, _changes_, and its standing: _status_, _folder_, _detail_, _next_step_ and
	_disturbed_. Its _status_ is null if a newly named machine has carried the series on.

	A step has _component_id_, _statistic_, _percent_, _before_ms_, _after_ms_, _confirmed_,
	_undone_, _same_programs_ and _previous_revision_. A change has _limits_ and _work_: the first
	part that differs, or null. Both have the _revision_, _timestamp_, _ci_job_url_ and _folder_
	of their first run.

# SUPERVISOR CONFIG

_state_dir_
	Gets _state.json_, a copy of the config, and each run's logs. It serves only once.

_socket_
	By default _socket_ in that folder. If it is elsewhere, a link SOCKET.state leads to the folder.

_fault_patterns_
	Regular expressions, matched in any case, that replace UNRETIRED, DMA_RETIREMENT_UNKNOWN,
	"quarantined until platform recovery" and HARDWARE_FAIL_STOP. Both logs are searched five
	times a second. One of 2 GiB or more counts as a match.

_launches_
	What may be run. Each pins a _command_, and may pin a _cwd_, the _sha256_ of files, the longest
	_deadline_sec_, and in _env_ each variable's value, or null for its absence. Other variables
	are passed on, and never stored or printed. For Neat's preflight, *--print-config* admits its
	CTest command from the test's absolute path on; add any other that your proxy asks for.

Only the owner can connect. LD_PRELOAD and LD_AUDIT are refused. RUNNER_TRACKING_ID is removed, so
that GitHub's runner does not kill the child when the job ends.

*status* and *shutdown* find the scope by *--state-dir*, *--config* or the socket's variable, and
work with Neat's supervisor too. *status* never connects, and exits 1 if the scope is sealed or its
supervisor has died. *shutdown* exits 1 while a process has not retired.

# SENSORS

Sensors are read under _/sys_, and never gated. A figure that the machine does not give is null; for
power, _enabled_ is false and the totals are 0, as in Neat.

_cpu_mhz_
	The highest scaling_cur_freq.

_temperature_c_
	The highest thermal zone or hwmon chip whose name starts with cpu, tcpu, soc, cluster, bigcore
	or littlecore, or is x86_pkg_temp, coretemp, k10temp or zenpower.

_power_
	The CPU packages of powercap, which usually only root can read; or else hwmon's power channels,
	or else its energy channels. A regulator lists what it draws and what it supplies, so only one
	kind of each chip is used: its inputs, else its outputs, else its labelled channels, else its
	first. _power.rails_ names each channel with its _power_avg_watts_, and the totals are their sum.

# ENVIRONMENT

*GITHUB_SHA*, *CI_COMMIT_SHA*
	The revision under test, unless *--revision* is given.

*GITHUB_STEP_SUMMARY*
	A file that verdicts are added to, as Markdown.

*DEVKIT_SYNC_DEVKIT_IP*, *DEVKIT_SYNC_DEVKIT_USER*, *DEVKIT_SYNC_DEVKIT_PORT*
	The board for *devkit*, with its user and ssh port.

*SIMA_HARDWARE_SUPERVISOR_SOCKET*
	Launch scenarios only through the supervisor at this socket.

*SIMA_NEAT_METRICS_RETAIN_TRACE*, *SIMA_NEAT_METRICS_TRACE_DIR*
	The same as *--trace* and *--trace-dir*.

*SIMA_PERF_POWER*, *SIMA_PERF_SCENARIO_TIMEOUT_SEC*, *SIMA_SSD_PERF_WARMUP*
	The same as *--power*, *--scenario-timeout-sec* and *--warmup*.

*BOXGATE_LOCK_FILE*
	Another file for the lock that lets one measurement run at a time.
	The default is boxgate.lock in the first of _/run/lock_, _/dev/shm_ and _/tmp_ that every user can write to.

*BOXGATE_SYSFS*
	Read the sensors from this folder in place of _/sys_.

*NO_COLOR*
	Print no colour and no progress bars.

# EXIT STATUS

*0*
	Passed, or done.

*1*
	Failed.

*2*
	Bad usage, or input that cannot be read.

*77*
	A scenario was skipped. From *verify*, also: no pass counts for the profile as it is now.

*255*
	The board could not be reached, or the connection was lost.

# SEE ALSO

*libboxgate*(3)
