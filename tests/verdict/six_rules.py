"""Random histories of results folders, and what docs/concepts.md says that their verdicts are."""
import random
from dataclasses import dataclass, field, replace

BADNESS = ["PASS", "SKIP", "UNPROVEN", "FAIL"]
# These end before anything is known of the programs.
UNSETTLED = ["bad profile", "no lock", "kill waiting"]
JUDGED_NOTHING = [*UNSETTLED, "refuse", "cut short"]
ENDINGS = {**dict.fromkeys([*UNSETTLED, "refuse", "kill"], 1), "pass": 16, "fail": 2, "skip": 2}
PURPOSES = {"canonical": 7, "warmup": 2, "other provider": 1, "diagnose": 1}
RECIPES = ["ssd", "ssd", "yolo"]  # of each fixture
# Each part of the setting: how many values it has, and how often it changes between attempts.
SETTING = {
    "profile": (2, 0.06),
    "profile_folder": (2, 0.08),
    "limits": (2, 0.12),
    "fixture": (3, 0.12),
    "provider": (2, 0.15),
    "library": (2, 0.15),
    "revision": (4, 0.5),  # 0 is none
}


@dataclass(eq=False)
class Attempt:
    scenario: str
    machine: str
    purpose: str
    ending: str
    profile: int
    profile_folder: int
    limits: int
    fixture: int
    provider: int  # the versions of the profile's own
    library: int
    revision: int
    recording: int = None  # which spans `judge` read
    date: int = 0
    folder: int = 0
    on_board: bool = False
    damaged: bool = False
    bare: bool = False  # only its result was kept
    held: list = field(default_factory=list)  # what its folder held at its launch

    @property
    def status(self):
        return {"pass": "PASS", "skip": "SKIP"}.get(self.ending, "FAIL")

    @property
    def finished(self):
        return "kill" not in self.ending

    @property
    def is_run(self):
        return self.recording is None

    @property
    def known_profile(self):
        return None if self.ending == "bad profile" else self.profile

    @property
    def work(self):
        if self.ending in UNSETTLED:
            return "unknown"
        return self.fixture if self.is_run else None

    @property
    def measured(self):
        return self.limits, self.work, self.is_run and (self.provider, self.library)

    def after(self, other):
        return other in self.held or self.folder > other.folder


def is_newer(good, old, everything):
    if not good.after(old):
        return False
    if old.status != "FAIL":
        return True

    before = [a for a in everything if old.after(a)]
    recordings = {a.recording for a in before if a.scenario == old.scenario}
    if not (old.is_run or good.is_run) and good.recording in recordings - {old.recording}:
        return False
    revisions = {a.revision for a in before} - {0, old.revision}
    return old.ending in JUDGED_NOTHING or good.revision not in revisions


def may_differ(good, bad):
    """The second of the two ways in which a history differs from a folder."""
    # Only an attempt that ran to its end tells its recipe.
    same_recipe = bad.ending == "slow" and RECIPES[good.fixture] == RECIPES[bad.fixture]
    return (
        good.folder > bad.folder
        and good.profile_folder == bad.profile_folder
        and (good.work == bad.work or same_recipe)
        and not (good.revision == bad.revision != 0)
    )


def answers(good, bad):
    if good.is_run != bad.is_run or bad.known_profile not in (None, good.profile):
        return False
    if bad.ending == "bad profile":
        return True
    if bad.ending in JUDGED_NOTHING and good.profile_folder == bad.profile_folder:
        return True
    return (good.limits, good.work) == (bad.limits, bad.work) or may_differ(good, bad)


def standing(attempts, everything):
    canonical = [a for a in attempts if a.purpose == "canonical"]
    passes = [a for a in canonical if a.status == "PASS" and not a.bare]

    if any(a.damaged for a in attempts):
        return "FAIL"
    for bad in canonical:
        if bad.status == "FAIL":
            if not any(is_newer(p, bad, everything) and answers(p, bad) for p in passes):
                return "FAIL"

    recent = [a for a in attempts if not any(is_newer(p, a, everything) for p in passes)]
    diagnostics = [a for a in recent if a not in canonical]
    found = [a.status for a in recent if a in canonical]
    found += ["UNPROVEN" for a in recent if a in canonical and a.bare and a.status == "PASS"]
    for d in diagnostics:
        proven = {p.measured for p in recent if p in passes and p.profile == d.profile}
        changed = d.ending not in UNSETTLED and proven and d.measured not in proven
        is_latest = not any(other.after(d) for other in diagnostics)
        if changed or (not passes and is_latest and d.status == "FAIL"):
            found.append("FAIL" if d.status == "FAIL" else "UNPROVEN")
    return max(found, key=BADNESS.index, default="UNPROVEN")


def verdict(attempts):
    """The status of the whole, and that of each scenario on each machine."""
    standings = {
        place: standing([a for a in attempts if (a.scenario, a.machine) == place], attempts)
        for place in {(a.scenario, a.machine) for a in attempts}
    }
    return max(standings.values(), key=BADNESS.index), standings


@dataclass
class History:
    steps: list  # of ("launch", attempt) and ("fetch", attempt)
    arrived: list
    given: list  # the folders, in the order in which a report is given them

    @property
    def launched(self):
        return [attempt for step, attempt in self.steps if step == "launch"]


def in_turn(attempts, folders):
    """The same attempts, each launched after the last was over, into these folders."""
    copies = []
    for index, (attempt, folder) in enumerate(zip(attempts, folders, strict=True)):
        held = [earlier for earlier in copies if earlier.folder == folder]
        date = 1_700_000_000 + index
        copies.append(replace(attempt, folder=folder, held=held, date=date, on_board=False))
    return History([("launch", a) for a in copies], copies, sorted(set(folders)))


def random_attempt(dice, setting, endings, share_of_recordings):
    def choose(weights):
        return dice.choices(list(weights), list(weights.values()))[0]

    for name, (values, chance) in SETTING.items():
        if dice.random() < chance:
            setting[name] = (setting[name] + dice.randrange(1, values)) % values
    if dice.random() >= share_of_recordings:
        return dict(setting, purpose=choose(PURPOSES), ending=choose(endings))

    recording = dice.randrange(5)
    ending = ["pass", "pass", "pass", "fail", "cut short"][recording]
    return dict(setting, purpose="canonical", ending=ending, recording=recording)


def random_history(seed, most_attempts, playable=False):
    """One that is `playable` has only what the commands can be made to do at will."""
    dice = random.Random(seed)
    setting = dict.fromkeys(SETTING, 0)
    machines, scenarios = dice.choice(["A", "A", "AB"]), dice.choice(["s", "s", "st"])
    share_of_recordings = dice.choice([0, 0, 0, 0.3, 1])
    chance_of_a_new_folder = dice.choice([0, 0.3, 1])
    endings = {**ENDINGS, **({"fail": 4} if playable else {"slow": 2})}
    # Within one folder no clock has a say, and between folders only one that was set.
    clock = dice.choice(["right", "right", "never set"]) if chance_of_a_new_folder else "wrong"
    steps, arrived, on_boards, folder = [], [], [], 0

    def fetch():
        steps.append(("fetch", on_boards.pop(dice.randrange(len(on_boards)))))
        arrived.append(steps[-1][1])

    for index in range(dice.randint(2, most_attempts)):
        folder += dice.random() < chance_of_a_new_folder
        dates = {
            "right": 1_700_000_000 + index,
            "wrong": dice.randrange(2_000_000_000),
            "never set": dice.randrange(100_000),
        }
        attempt = Attempt(
            scenario=dice.choice(scenarios),
            machine=dice.choice(machines),
            date=dates[clock],
            folder=folder,
            on_board=dice.random() < 0.3,
            held=[a for a in arrived if a.folder == folder],
            **random_attempt(dice, setting, endings, share_of_recordings),
        )
        steps.append(("launch", attempt))
        (on_boards if attempt.on_board else arrived).append(attempt)
        while on_boards and dice.random() < 0.4:
            fetch()
    while on_boards and (not arrived or dice.random() < 0.8):
        fetch()

    victim = dice.choice(arrived)
    victim.damaged = victim.finished and dice.random() < 0.05
    victim.bare = not playable and victim.finished and not victim.damaged and dice.random() < 0.1
    given = sorted({a.folder for a in arrived})
    if clock == "right":
        dice.shuffle(given)
    return History(steps, arrived, given)
