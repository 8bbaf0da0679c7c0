# SPDX-License-Identifier: MIT
"""Random programs for `steps`, with the marks that the contract says each session must see."""

import collections
import itertools
import random

SCOPES = ("team", "thread", "process", "all")
STARTS = ("open", "closed")
MOST_ALIVE = 8


class Process:
    def __init__(self, state=None):
        self.state = state  # scope process: starts as a copy
        self.vote = None  # scope all: the latest call that was made in it


class Task:
    def __init__(self, number, process, maker=None):
        self.number = number
        self.process = process
        self.maker = maker
        self.call = None
        self.state = maker and maker.state  # scope thread: starts as a copy

    def team_state(self):
        return self.call or (self.maker and self.maker.team_state())


class Program:
    def __init__(self, seed, length=120):
        self.seed = seed
        self.random = random.Random(seed)
        self.first_process = Process()
        self.task = Task(0, self.first_process)
        self.alive = [self.task]
        self.numbers = itertools.count(1)
        self.anyone_called = False
        self.steps = []
        self.expected = collections.Counter()
        actions = {self.mark: 10, self.pass_turn: 10, self.call: 5, self.thread: 2, self.fork: 2,
                   self.exit: 1.5, self.quit: 0.5, self.exec: 0.4, self.spin: 0.4}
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

    def mark(self):
        count = self.random.randint(1, 40)
        self.steps.append(f"m{count}")
        for scope, start in itertools.product(SCOPES, STARTS):
            if (self.state(scope) or start) == "open":
                self.expected[scope, start] += count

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
        if len(self.alive) < MOST_ALIVE:
            self.alive.append(Task(next(self.numbers), process, self.task))
            self.steps.append(f"{word}:{self.alive[-1].number}")

    def thread(self):
        self.make("thread", self.task.process)

    def fork(self):
        self.make("fork", Process(self.task.process.state))

    def siblings(self):
        return [task for task in self.alive if task.process is self.task.process]

    def end(self, word, tasks):
        """The first process stays to the end, since a profiler stops when it exits."""
        left = [task for task in self.alive if task not in tasks]
        if any(task.process is self.first_process for task in left):
            self.alive = left
            self.steps.append(word)
            self.pass_turn()

    def exit(self):
        self.end("exit", [self.task])

    def quit(self):
        self.end("quit", self.siblings())

    def exec(self):
        self.alive = [task for task in self.alive if task not in self.siblings()] + [self.task]
        self.steps.append("exec")

    def spin(self):
        if self.steps.count("spin") < 2:
            self.steps.append("spin")
