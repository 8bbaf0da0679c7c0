# SPDX-License-Identifier: MIT
"""The harness by hand: python3 -m tests.vm --help."""

import argparse
import os
import sys

from . import kernels, module, qemu
from .channel import GuestLost
from .guest import Guest
from .host import SetupError, progress


def one_kernel(name):
    return kernels.select([name])[0]


def prepare(args):
    qemu.find_emulator()
    for kernel in kernels.select(args.kernels):
        progress(f"Building the module for Linux {kernel.release}")
        module.build(kernel, ["-s"], show=True)


def build(args):
    print(module.build(one_kernel(args.kernel), args.make_args, show=True))


def kdir(args):
    print(one_kernel(args.kernel).kdir)


def run(args):
    kernel = one_kernel(args.kernel)
    if not args.no_module:
        module.image(kernel)
    guest = Guest(qemu.Config(kernel, 1 if args.icount else args.cpus, args.icount, args.append))
    status = 1
    try:
        if not args.no_module:
            guest.load()
        process = guest.spawn(*args.command, user=args.user, cwd=os.getcwd(), timeout=args.timeout,
                              tty=sys.stderr.isatty())
        process.close_stdin()
        status = process.stream(sys.stdout.buffer, sys.stderr.buffer)
    except (GuestLost, OSError, AssertionError) as error:
        print(error, file=sys.stderr)
    trouble = guest.check()
    if trouble or status or args.log:
        print(trouble or guest.log(), end="", file=sys.stderr)
    guest.close()
    return 125 if trouble else 128 - status if status < 0 else status


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python3 -m tests.vm")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(action, description):
        subparser = commands.add_parser(action.__name__, help=description, description=description)
        subparser.set_defaults(action=action)
        return subparser.add_argument

    add = command(prepare, "fetch QEMU and kernels, and build the module for each")
    add("kernels", nargs="*", help="default: all")
    add = command(build, "build the module for a kernel, and print its path")
    add("kernel")
    add("make_args", nargs=argparse.REMAINDER, help="for Kbuild, such as W=1")
    add = command(kdir, "print a kernel's build directory")
    add("kernel")
    add = command(run, "run a command in a throwaway guest, from the current directory")
    add("--kernel", default=kernels.DEFAULT, help="default: %(default)s")
    add("--cpus", type=int, default=2, help="default: %(default)s")
    add("--icount", action="store_true", help="one CPU whose clock counts instructions")
    add("--append", default="", metavar="ARGS", help="more kernel arguments")
    add("--user", type=int, metavar="UID", help="default: root")
    add("--timeout", type=float, metavar="SECONDS", help="give up on a command that is silent")
    add("--no-module", action="store_true", help="neither build nor load the module")
    add("--log", action="store_true", help="print the kernel log even if all went well")
    add("command", nargs="+")
    return parser.parse_args()


def main():
    args = parse_arguments()
    try:
        return args.action(args)
    except (SetupError, GuestLost) as error:
        return f"tests.vm: {error}"
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
