# SPDX-License-Identifier: MIT
"""Random programs for `steps`, with the marks that the contract says each session must see."""

import collections
import itertools
import random

SCOPES = ("team", "thread", "process", "all")
STARTS = ("open", "closed")
MOST_ALIVE = 8
NAMES = ("a", "b", "c")
SELECTED = "b"
MOST_SPANS = 64


class Span:
    """A span or, with no name, a job."""

    def __init__(self, number, path, is_job):
        self.number = number
        self.path = path
        self.is_open = not is_job


def spelled(slots):
    """The names that some slots stand for. They begin anew at a span."""
    names = []
    for slot in slots:
        names = [*slot.path] if isinstance(slot, Span) else [*names, slot]
    return names


class Process:
    def __init__(self, state=None):
        self.state = state  # scope process: starts as a copy
        self.vote = None  # scope all: the latest call that was made in it
        self.spans = []  # those in its memory
        self.begun = []  # those of them that it began itself


class Task:
    def __init__(self, number, process, maker=None):
        self.number = number
        self.process = process
        self.maker = maker
        self.call = None
        self.state = maker and maker.state  # scope thread: starts as a copy
        self.has_marked = False  # or started inside regions
        self.borrowed = []  # names from a thread that was only followed; scope team alone has them
        self.fixed = []  # names from before an exec
        self.pushed = []  # names, and spans that it has entered

    def team_state(self):
        return self.call or (self.maker and self.maker.team_state())

    def team_names(self):
        if self.has_marked:
            return self.borrowed + self.fixed + self.pushed
        follows = self.maker and self.maker.process is self.process
        return self.maker.team_names() if follows else []

    def path(self, scope):
        names = self.team_names() if scope == "team" else self.fixed + self.pushed
        return tuple(name for name, _ in itertools.groupby(spelled(names)))

    def start_inside(self, other):
        """Takes the regions that the other is in, as a child process does."""
        if other.has_marked:
            self.borrowed, self.fixed, self.pushed = other.borrowed, other.fixed, [*other.pushed]
        else:
            self.borrowed = other.team_names()
        self.has_marked = True

    def die(self):
        self.borrowed, self.fixed, self.pushed = [], [], []


class Program:
    def __init__(self, seed, length=120, names=False, most_alive=MOST_ALIVE):
        self.seed = seed
        self.most_alive = most_alive
        self.random = random.Random(seed)
        self.first_process = Process()
        self.task = Task(0, self.first_process)
        self.alive = [self.task]
        self.numbers = itertools.count(1)
        self.span_numbers = iter(range(MOST_SPANS))
        self.anyone_called = False
        self.steps = []
        self.expected = collections.Counter()  # marks, by scope and start
        # By scope, start and whether calls count: the marks of each path.
        self.by_path = collections.defaultdict(collections.Counter)
        self.calls = collections.defaultdict(collections.Counter)  # of each path, by scope
        actions = {self.mark: 10, self.pass_turn: 10, self.call: 5, self.thread: 2, self.fork: 2,
                   self.exit: 1.5, self.quit: 0.5, self.exec: 0.4, self.spin: 0.4}
        if names:
            actions.update({self.push: 6, self.pop: 6, self.call: 0.7, self.exec: 0.8,
                            self.begin: 3, self.carry: 1, self.enter: 5, self.finish: 2})
        for action in self.random.choices(list(actions), list(actions.values()), k=length):
            action()

    def __str__(self):
        return f"seed {self.seed}: steps {' '.join(self.steps)}"

    def state(self, scope):
        if scope == "all":
            votes = [task.process.vote for task in self.alive]
            return self.anyone_called and ("open" if "open" in votes else "closed")
        return {"team": self.task.team_state(), "thread": self.task.state,
                "process": self.task.process.state}[scope]

    def names_open(self, scope):
        tasks = {"process": self.siblings(), "all": self.alive}.get(scope, [self.task])
        return any(task.path(scope) for task in tasks)

    def mark(self):
        count = self.random.randint(1, 40)
        self.steps.append(f"m{count}")
        for scope, start, calls in itertools.product(SCOPES, STARTS, (True, False)):
            state = calls and self.state(scope)
            if state == "open" or (not state and (start == "open" or self.names_open(scope))):
                self.by_path[scope, start, calls][self.task.path(scope)] += count
                self.expected[scope, start] += count * calls

    def push(self):
        self.task.has_marked = True
        before = {scope: self.task.path(scope) for scope in SCOPES}
        self.task.pushed.append(self.random.choice(NAMES))
        for scope in SCOPES:
            if self.task.path(scope) != before[scope]:
                self.calls[scope][self.task.path(scope)] += 1
        self.steps.append(f"push:{self.task.pushed[-1]}")

    def pop(self):
        if self.task.pushed:
            top = self.task.pushed.pop()
            self.steps.append(f"leave:{top.number}" if isinstance(top, Span) else "pop")

    def make_span(self, name):
        """A span has one path for all scopes, so it is made only where they agree."""
        task = self.task
        path = task.path("thread")
        if (task.has_marked and task.path("team") != path) or not (path or name):
            return
        if (number := next(self.span_numbers, None)) is None:
            return
        task.has_marked = True
        span = Span(number, path if not name or path[-1:] == (name,) else (*path, name), not name)
        task.process.spans.append(span)
        task.process.begun.append(span)
        self.steps.append(f"begin:{number}:{name}" if name else f"carry:{number}")
        for scope in SCOPES if name else ():
            self.calls[scope][span.path] += 1

    def begin(self):
        self.make_span(self.random.choice(NAMES))

    def carry(self):
        self.make_span(None)

    def enter(self):
        if self.task.process.spans:
            self.task.has_marked = True
            self.task.pushed.append(self.random.choice(self.task.process.spans[-4:]))
            self.steps.append(f"enter:{self.task.pushed[-1].number}")

    def finish(self):
        """Threads may still be in it, and may enter it later."""
        if spans := [span for span in self.task.process.begun if span.is_open]:
            span = self.random.choice(spans)
            span.is_open, self.task.has_marked = False, True
            self.steps.append(f"done:{span.number}")

    def pass_turn(self):
        self.task = self.random.choice(self.alive)
        self.steps.append(f"@{self.task.number}")

    def call(self):
        state = self.random.choice(STARTS)
        self.steps.append("on" if state == "open" else "off")
        task = self.task
        task.call = task.state = task.process.state = task.process.vote = state
        self.anyone_called = True

    def make(self, word, process):
        if len(self.alive) < self.most_alive:
            self.alive.append(Task(next(self.numbers), process, self.task))
            self.steps.append(f"{word}:{self.alive[-1].number}")
            if process is not self.task.process:
                self.alive[-1].start_inside(self.task)

    def thread(self):
        self.make("thread", self.task.process)

    def fork(self):
        child = Process(self.task.process.state)
        child.spans = [*self.task.process.spans]
        self.make("fork", child)

    def siblings(self):
        return [task for task in self.alive if task.process is self.task.process]

    def end(self, word, tasks):
        """The first process stays to the end, since a profiler stops when it exits."""
        left = [task for task in self.alive if task not in tasks]
        if any(task.process is self.first_process for task in left):
            self.alive = left
            for task in tasks:
                task.die()
            self.steps.append(word)
            self.pass_turn()

    def exit(self):
        self.end("exit", [self.task])

    def quit(self):
        self.end("quit", self.siblings())

    def exec(self):
        self.alive = [task for task in self.alive if task not in self.siblings()] + [self.task]
        self.task.start_inside(self.task)
        self.task.fixed, self.task.pushed = self.task.fixed + self.task.pushed, []
        self.task.process.spans, self.task.process.begun = [], []
        self.steps.append("exec")

    def spin(self):
        if self.steps.count("spin") < 2:
            self.steps.append("spin")
