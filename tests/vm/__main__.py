# SPDX-License-Identifier: MIT
"""The harness by hand: python3 -m tests.vm --help."""

import argparse
import contextlib
import os
import sys

from . import checkpatch, demo, here, kernels, module, qemu
from .channel import GuestLost
from .guest import Guest
from .host import SOURCE, SetupError, call, progress
from .process import CommandFailed

GUEST_IN_TROUBLE = 125
KERNELS_HELP = f"from {', '.join([*kernels.KERNELS, *kernels.GROUPS])} (default: usual)"


def in_guest(config, action, load=True, log=False):
    """Call action(guest) on a throwaway guest, and turn its result into an exit status."""
    if load:
        module.image(config.kernel)
    with contextlib.closing(Guest(config)) as guest:
        try:
            if load:
                guest.load()
            status = action(guest)
        except (GuestLost, CommandFailed, OSError) as error:
            print(error, file=sys.stderr)
            status, log = 1, True
        trouble = guest.check(leaks=True)
        if trouble or log:
            print(trouble or guest.log(), end="", file=sys.stderr)
    if trouble:
        return GUEST_IN_TROUBLE
    return 128 - status if status < 0 else status


def fetch(selected):
    for kernel in selected:
        progress(f"The cache has Linux {kernel.release}")
        qemu.prepare(kernel)


def prepare(selected):
    for kernel in selected:
        qemu.prepare(kernel)
        progress(f"Building the module for Linux {kernel.release}")
        module.image(kernel)


def list_kernels(args):
    selected = kernels.select(args.kernels)
    print(*(kernels.buildable(selected) if args.builds else (kernel.name for kernel in selected)),
          sep="\n")


def run(args):
    def action(guest):
        process = guest.spawn(*args.command, user=args.user, cwd=os.getcwd(), timeout=args.timeout,
                              tty=sys.stderr.isatty())
        process.close_stdin()
        return process.stream(sys.stdout.buffer, sys.stderr.buffer)

    config = qemu.Config(kernels.find(args.kernel), 1 if args.icount else args.cpus, args.icount,
                         args.append)
    return in_guest(config, action, load=not args.no_module, log=args.log)


def run_demo(args):
    os.chdir(args.directory or ".")
    command = demo.parse_command(args.command)
    obstacle = "GUEST was given" if args.guest else here.obstacle()
    if not obstacle:
        progress("Profiling on this machine, with no module. For that, use: make demo GUEST=1")
        with here.Here() as machine:
            return demo.show(machine, command)
    progress(f"Using a guest: {obstacle}")
    call(SOURCE / "scripts/setup", "guest", show=True)
    kernel = kernels.find(kernels.DEFAULT)
    prepare([kernel])
    progress("Booting a throwaway guest. Nothing is loaded into this machine's kernel.")
    return in_guest(qemu.Config(kernel), lambda guest: demo.show(guest, command))


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python3 -m tests.vm")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name, description, action):
        subparser = commands.add_parser(name, help=description, description=description)
        subparser.set_defaults(action=action)
        return subparser.add_argument

    add = command("list", "print kernels' names", list_kernels)
    add("--builds", action="store_true", help="those to build for, with their arm64 headers")
    add("kernels", nargs="*", help=KERNELS_HELP)

    command("checkpatch", "print the path of checkpatch.pl", lambda _: print(checkpatch.script()))

    add = command("kdir", "print a kernel's build directory",
                  lambda args: print(kernels.find_buildable(args.kernel).kdir))
    add("kernel")

    add = command("fetch", "fetch QEMU and kernels",
                  lambda args: fetch(kernels.select(args.kernels)))
    add("kernels", nargs="*", help=KERNELS_HELP)

    add = command("prepare", "fetch QEMU and kernels, and build the module for each",
                  lambda args: prepare(kernels.select(args.kernels)))
    add("kernels", nargs="*", help=KERNELS_HELP)

    add = command("build", "build the module for a kernel, and print its path", lambda args: print(
        module.build(kernels.find_buildable(args.kernel), args.make_args, show=True,
                     afresh=args.afresh)))
    add("--afresh", action="store_true", help="compile every file, to see its warnings")
    add("kernel")
    add("make_args", nargs=argparse.REMAINDER, help="for Kbuild, such as KCFLAGS=-g")

    add = command("run", "run a command in a throwaway guest, from the current directory", run)
    add("--kernel", default=kernels.DEFAULT, help="default: %(default)s")
    add("--cpus", type=int, default=2, help="default: %(default)s")
    add("--icount", action="store_true", help="one CPU whose clock counts instructions")
    add("--append", default="", metavar="ARGS", help="more kernel arguments")
    add("--user", type=int, metavar="UID", help="default: root")
    add("--timeout", type=float, metavar="SECONDS", help="give up on a command that is silent")
    add("--no-module", action="store_true", help="neither build nor load the module")
    add("--log", action="store_true", help="print the kernel log even if all went well")
    add("command", nargs="+")

    add = command("demo", "profile a program under plain perf and under perfgate", run_demo)
    add("--guest", action="store_true", help="with the module, even if perf is allowed here")
    add("--directory", help="where to run it (default: here)")
    add("--command", default="", help="a command line, as one argument (default: the example)")
    return parser.parse_args()


def main():
    args = parse_arguments()
    try:
        return args.action(args)
    except (SetupError, GuestLost) as error:
        return f"error: {error}"
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
