"""Random histories of a results folder, and what docs/results.md says that their verdicts are."""
import random
from dataclasses import dataclass, field

BADNESS = ["PASS", "SKIP", "UNPROVEN", "FAIL"]
# The first four end before anything is judged, and the first three before anything is known of the
# programs.
ENDINGS = {"bad profile": 1, "no lock": 1, "kill waiting": 1, "refuse": 1}
JUDGED_NOTHING = list(ENDINGS)
ENDINGS.update({"pass": 14, "fail": 4, "skip": 2, "kill": 1})
PURPOSES = {"canonical": 6, "warmup": 2, "other provider": 1, "diagnose": 1}


@dataclass(eq=False)
class Attempt:
    scenario: str
    machine: str
    purpose: str
    ending: str
    profile: str
    limits: int
    fixture: int
    provider: int  # the version of the profile's own
    date: int
    on_board: bool
    damaged: bool = False
    held: list = field(default_factory=list)  # what the folder held at its launch

    @property
    def status(self):
        return {"pass": "PASS", "skip": "SKIP"}.get(self.ending, "FAIL")

    @property
    def finished(self):
        return "kill" not in self.ending

    @property
    def known_profile(self):
        return None if self.ending == "bad profile" else self.profile

    @property
    def shows_programs(self):
        return self.ending not in JUDGED_NOTHING[:3]


def standing(attempts):
    canonical = [a for a in attempts if a.purpose == "canonical"]
    passes = [a for a in canonical if a.status == "PASS"]

    def clears(good, bad):
        if bad.ending in JUDGED_NOTHING:
            return bad.known_profile in (None, good.profile)
        return (good.profile, good.limits, good.fixture) == (bad.profile, bad.limits, bad.fixture)

    if any(a.damaged for a in attempts):
        return "FAIL"
    for bad in canonical:
        if bad.status == "FAIL" and not any(bad in p.held and clears(p, bad) for p in passes):
            return "FAIL"

    recent = [a for a in attempts if not any(a in p.held for p in passes)]
    diagnostics = [a for a in recent if a not in canonical]
    found = [a.status for a in recent if a in canonical]
    for d in diagnostics:
        proven = {p.provider for p in recent if p in passes and p.profile == d.profile}
        changed = d.shows_programs and proven and d.provider not in proven
        is_latest = not any(d in other.held for other in diagnostics)
        if changed or (not passes and is_latest and d.status == "FAIL"):
            found.append("FAIL" if d.status == "FAIL" else "UNPROVEN")
    return max(found, key=BADNESS.index, default="UNPROVEN")


def verdict(attempts, unreadable):
    """The folder's status, and that of each scenario on each machine."""
    places = {(a.scenario, a.machine) for a in attempts}
    standings = {p: standing([a for a in attempts if (a.scenario, a.machine) == p]) for p in places}
    return "FAIL" if unreadable else max(standings.values(), key=BADNESS.index), standings


@dataclass
class History:
    steps: list  # of ("launch", attempt) and ("fetch", attempt)
    arrived: list
    unreadable: bool  # whether it ends with a result that cannot be read

    @property
    def launched(self):
        return [attempt for step, attempt in self.steps if step == "launch"]


def random_history(seed, most_attempts):
    dice = random.Random(seed)
    setting = {"profile": 0, "limits": 0, "fixture": 0, "provider": 0}
    machines, scenarios = dice.choice(["A", "A", "AB"]), dice.choice(["s", "s", "st"])
    steps, folder, on_boards = [], [], []

    def choose(weights):
        return dice.choices(list(weights), list(weights.values()))[0]

    def fetch():
        steps.append(("fetch", on_boards.pop(dice.randrange(len(on_boards)))))
        folder.append(steps[-1][1])

    for _ in range(dice.randint(2, most_attempts)):
        for name in setting:
            setting[name] ^= dice.random() < (0.3 if name == "provider" else 0.08)
        attempt = Attempt(
            scenario=dice.choice(scenarios),
            machine=dice.choice(machines),
            purpose=choose(PURPOSES),
            ending=choose(ENDINGS),
            date=dice.randrange(2_000_000_000),
            on_board=dice.random() < 0.3,
            held=list(folder),
            **{**setting, "profile": "pq"[setting["profile"]]},
        )
        steps.append(("launch", attempt))
        (on_boards if attempt.on_board else folder).append(attempt)
        while on_boards and dice.random() < 0.4:
            fetch()
    while on_boards and (not folder or dice.random() < 0.8):
        fetch()

    victim = dice.choice(folder)
    victim.damaged = victim.finished and dice.random() < 0.05
    return History(steps, folder, unreadable=dice.random() < 0.03)
