# SPDX-License-Identifier: MIT
"""The marks that each path gets from a program of model.py when no --scope is given."""

import collections
import itertools

OTHERS = ("(other threads)",)


class Level:
    """A name, or the path of a span. One that is inherited lasts no longer than its source."""

    def __init__(self, names, begins_anew=False, source=None):
        self.names, self.begins_anew, self.source = names, begins_anew, source
        self.is_left = False

    def is_open(self):
        return not self.is_left and (not self.source or self.source.is_open())


class Task:
    def __init__(self, threads, spans, maker=None):
        self.threads, self.spans, self.maker = threads, spans, maker
        self.is_tied_thread = bool(threads)
        self.has_marked = bool(maker and maker.has_marked and not threads)
        self.state = None
        self.levels = [Level(level.names, level.begins_anew,
                             level.source if maker.is_tied_thread else level)
                       for level in (maker.levels if maker else [])]
        threads.append(self)

    def path(self):
        names = []
        for level in filter(Level.is_open, self.levels):
            names = [*([] if level.begins_anew else names), *level.names]
        return tuple(name for name, _ in itertools.groupby(names))

    def row(self):
        is_beside = not self.has_marked and any(task.path() for task in self.threads)
        return self.path() or (OTHERS if is_beside else ())

    def gate(self):
        return self.state or (self.maker and self.maker.gate())

    def mark(self):
        if self.is_tied_thread:
            self.levels = []
        self.is_tied_thread, self.has_marked = False, True

    def take_marker(self, verb, first=None, name=None):
        self.mark()
        if verb == "push":
            self.levels.append(Level([first]))
        elif verb == "enter":
            self.levels.append(Level(self.spans[first], begins_anew=True))
        elif verb in ("pop", "leave"):
            self.levels.pop().is_left = True
        elif verb in ("begin", "carry"):
            self.spans[first] = [*self.path(), *filter(None, [name])]

    def die(self):
        self.threads.remove(self)
        for level in self.levels:
            level.is_left = True


def walk(steps, calls=True):
    """Yields each step's task, verb and arguments, and then takes it."""
    tasks = {"0": Task([], {})}
    task = tasks["0"]
    for step in steps:
        verb, *arguments = step.split(":")
        yield task, verb, arguments
        if verb.startswith("@"):
            task = tasks[verb[1:]]
        elif verb in ("on", "off"):
            task.state = calls and verb
        elif verb == "thread":
            tasks[arguments[0]] = Task(task.threads, task.spans, task)
        elif verb == "fork":
            tasks[arguments[0]] = Task([], dict(task.spans), task)
        elif verb in ("exit", "quit", "exec"):
            for each in [*task.threads]:
                if verb == "quit" or (each is task) == (verb == "exit"):
                    each.die()
            task.has_marked = task.is_tied_thread = False
        elif verb != "spin" and not verb.startswith("m"):
            task.take_marker(verb, *arguments)


def marks_by_path(steps, start="closed", calls=True):
    marks = collections.Counter()
    for task, verb, _ in walk(steps, calls):
        state = task.gate() or ("on" if start == "open" or task.row() else "off")
        if verb.startswith("m") and state == "on":
            marks[task.row()] += int(verb[1:])
    return dict(marks)


def is_within_limits(steps):
    """Those that docs/limits.md gives for the module; and a job with no path opens its gate."""
    for task, verb, _ in walk(steps):
        if verb == "carry" and not task.path():
            return False
        if verb == "exec" and any(level.begins_anew and level.source for level in task.levels):
            return False
        if verb == "fork" and task.is_tied_thread and task.path() and any(
                level.begins_anew for each in task.threads for level in each.levels):
            return False
    return True
