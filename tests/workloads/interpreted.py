"""Python programs that know their own stacks. The arguments are seconds of CPU, and scenes."""

import os
import sys
import threading
import time
import zlib


def hot_loop(count):
    total = 0
    for number in range(count):  # hot_loop
        total += number * number  # hot_loop
    return total


def outer(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        hot_loop(50_000)  # outer


def heavy(count):
    total = 0
    for number in range(count):
        total ^= number
    return total


def light(count):
    total = 0
    for number in range(count):
        total ^= number
    return total


def alternate(seconds):
    """Each turn takes some tens of microseconds, of which three quarters are heavy's."""
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(50):
            heavy(250), heavy(250), heavy(250)  # heavy
            light(250)  # light


def crc(data):
    return zlib.crc32(data)


def adler(data):
    return zlib.adler32(data)


def checksums(seconds):
    """The native frames tell which of two brief functions is running."""
    end, data = time.thread_time() + seconds, bytes(100_000)
    while time.thread_time() < end:
        crc(data), adler(data)


def callback(seconds):
    """The interpreter calls C, which calls the interpreter."""
    sorted([seconds], key=outer)


def left(seconds):
    outer(seconds)


def right(seconds):
    outer(seconds)


def threads(seconds):
    both = [threading.Thread(target=side, args=[seconds / 2]) for side in (left, right)]
    for thread in both:
        thread.start()
        print(thread.native_id, flush=True)
    for thread in both:
        thread.join()


def forks(seconds):
    if child := os.fork():
        print(child)
        os.waitpid(child, 0)
    else:
        left(seconds)


class Größe:
    def __init__(self, seconds):
        sum(self.生成(seconds))

    def 生成(self, seconds):
        outer(seconds)
        yield 0


def names(seconds):
    Größe(seconds)


def descend(depth, seconds):
    return descend(depth - 1, seconds) if depth else outer(seconds)


def deep(seconds):
    sys.setrecursionlimit(5000)
    descend(500, seconds / 2)
    descend(3000, seconds / 2)


def reborn(seconds):
    """Each function is freed before the next is made, which then gets its memory."""
    for number in range(10):
        space = {"outer": outer}
        exec(f"def made{number}(seconds): outer(seconds)", space)
        space.pop(f"made{number}")(seconds / 10)


def nap(seconds):
    time.sleep(seconds)  # nap


def release(lock, seconds):
    nap(seconds)
    lock.release()


def locked(seconds):
    lock = threading.Lock()
    lock.acquire()
    threading.Thread(target=release, args=[lock, seconds]).start()
    lock.acquire()  # locked


def cued(_):
    print(0, flush=True)
    os.read(0, 1)  # cued


for scene in sys.argv[2:]:
    globals()[scene](float(sys.argv[1]))  # module
