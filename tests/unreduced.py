"""Seeded random MPI programs, and a search of all their interleavings with no reduction at all.

The search shares nothing with the checker. Each library decision is a move of its own: a send is declared buffered or
not when it starts, and so is a broadcast, and then a state without a move is a deadlock.
"""
import random
from collections import namedtuple
from itertools import combinations

ANY_SOURCE, ANY_TAG = -2, -1
Request = namedtuple("Request", "slot sends peer tag size early state")  # state: open, matched, cancelled, or a result
Rank = namedtuple("Rank", "steps requests log last entered reaped")


def generate(seed):
    rng = random.Random(seed)
    size = rng.choice((2, 3, 3))
    steps, slots = [[] for _ in range(size)], [[] for _ in range(size)]
    cancels, wild, probed = rng.choice((0, 0.35)), rng.choice((0.3, 1)), set()

    def start(rank, name, *operands):
        slots[rank].append(len(slots[rank]))
        steps[rank].append((name, slots[rank][-1], *operands))
        if rng.random() < cancels:
            steps[rank].append(("cancel", rng.choice(slots[rank])))
        if rng.random() < 0.5:
            name = rng.choice(("waitall", "waitall", "waitany", "waitsome", "testall", "testany", "spinall", "spinany",
                               "spinsome", "spineach"))
            steps[rank].append((name, *sorted(rng.sample(slots[rank], min(len(slots[rank]), rng.randint(1, 2))))))

    for _ in range(rng.randint(2, 4)):
        receiver = rng.choice((0, rng.randrange(size)))
        sender, tag = rng.choice([rank for rank in range(size) if rank != receiver]), rng.choice((0, 0, 1))
        pattern = (ANY_SOURCE if rng.random() < wild else sender, ANY_TAG if rng.random() < 0.3 else tag)
        start(sender, rng.choice(("send", "send", "ssend")), receiver, tag, 2 if rng.random() < 0.12 else 1)
        if receiver not in probed and rng.random() < 0.25:
            probed.add(receiver)
            steps[receiver].append((rng.choice(("probe", "spinprobe")), 0, *pattern))
        start(receiver, "claim" if rng.random() < 0.15 else "recv", *pattern)
        if rng.random() < 0.1:
            root = rng.randrange(size)
            for own in steps:
                own.append(("bcast", root))
    for own, used in zip(steps, slots):
        pairs = [i for i in range(1, len(own) - 1) if {own[i][0], own[i + 1][0]} <= {"send", "ssend", "recv"}]
        if pairs and rng.random() < 0.5:
            own.insert(rng.choice(pairs), ("swap",))
        own.extend((rng.choice(("waitall", "spinall")), slot) for slot in rng.sample(used, len(used)))
    return [tuple(own) for own in steps]


def as_arguments(program):
    return [",".join(" ".join(map(str, step)) for step in steps) for steps in program]


def with_rank(state, rank, **changes):
    return state[:rank] + (state[rank]._replace(**changes),) + state[rank + 1:]


def with_state(state, rank, request, new):
    return with_rank(state, rank, requests=tuple(r._replace(state=new) if r == request else r
                                                 for r in state[rank].requests))


def fits(peer, tag, sender, send):
    return peer in (ANY_SOURCE, sender) and tag in (ANY_TAG, send.tag)


def offers(state, rank, peer, tag, earlier):
    waiting = [request for request in earlier if not request.sends and request.state == "open"]
    for sender, other in enumerate(state):
        send = next((r for r in other.requests
                     if r.sends and r.peer == rank and r.state == "open" and fits(peer, tag, sender, r)), None)
        if send and not any(fits(request.peer, request.tag, sender, send) for request in waiting):
            yield sender, send


def result_of(sender, send):
    return "failed" if send.size > 1 else 10 * sender + send.slot


def matches(state, rank):
    requests = state[rank].requests
    for i, request in enumerate(requests):
        if not request.sends and request.state == "open":
            for sender, send in offers(state, rank, request.peer, request.tag, requests[:i]):
                yield with_state(with_state(state, sender, send, "matched"), rank, request, result_of(sender, send))


def completions(me, name, slots):
    """Each (requests completed, whether the library must be willing to)."""
    active = sorted((r for r in me.requests if r.slot in slots and r.slot not in me.reaped), key=lambda r: r.slot)
    ready = [request for request in active if request.state != "open" or request.early]
    if not active or name.startswith("test"):
        yield (), True
    for count in range(1, len(ready) + 1):
        for chosen in combinations(ready, count):
            if name.endswith("all"):
                if count == len(active) or any(request.state == "failed" for request in chosen):
                    yield chosen, count == len(active)
            elif count == 1 or name.endswith("some"):
                yield chosen, True


def after_completing(state, rank, chosen):
    me = state[rank]
    log, last = me.log, me.last
    for request in chosen:
        log += f"{request.slot} " if request.sends and request.state != "cancelled" else f"{request.slot}:{request.state} "
        last = request.state if isinstance(request.state, int) else last
    return with_rank(state, rank, log=log, last=last, reaped=me.reaped | {request.slot for request in chosen})


def effects(state, rank, name, *operands):
    """Each (state after the step, whether the library must be willing to take it)."""
    me = state[rank]
    if name in ("send", "ssend", "recv"):
        for early in (False, True) if name == "send" else (False,):
            request = Request(operands[0], name != "recv", *operands[1:3], operands[-1], early, "open")
            yield with_rank(state, rank, requests=me.requests + (request,)), True
    elif name == "cancel":
        request = next(request for request in me.requests if request.slot == operands[0])
        withdrawn = request.state == "open" and request.slot not in me.reaped
        yield with_state(state, rank, request, "cancelled") if withdrawn else state, True
    elif name == "leave":
        if state[operands[0]].entered >= me.entered:
            yield state, all(other.entered >= me.entered for other in state)
    elif name in ("probe", "spinprobe", "claim"):
        if name == "probe":
            yield state, True
        for sender, send in offers(state, rank, *operands[1:], me.requests):
            request = Request(operands[0], False, sender, send.tag, 1, False, result_of(sender, send))
            yield (with_rank(with_state(state, sender, send, "matched"), rank, requests=me.requests + (request,))
                   if name == "claim" else with_rank(state, rank, log=f"{me.log}saw {sender}/{send.tag} ")), True
    else:
        for chosen, obliged in completions(me, name, operands):
            yield after_completing(state, rank, chosen), obliged


def moves(state):
    for rank, me in enumerate(state):
        for after in matches(state, rank):
            yield after, True
        if not me.steps:
            continue
        step, rest = me.steps[0], me.steps[1:]
        if step[0] == "swap":
            yield with_rank(state, rank, steps=(rest[1], rest[0], *rest[2:]) if me.last // 10 % 2 else rest), True
        elif step[0] == "bcast":
            yield with_rank(state, rank, steps=(("leave", step[1]), *rest), entered=me.entered + 1), True
        else:
            for after, obliged in effects(state, rank, *step):
                yield with_rank(after, rank, steps=rest, log=after[rank].log + "; "), obliged


def explore(program, most_states):
    """(the outputs of all executions that finish, whether one deadlocks), or None if there are too many states."""
    first = tuple(Rank(steps, (), "", 0, 0, frozenset()) for steps in program)
    seen, pending, outputs, deadlocks = {first}, [first], set(), False
    while pending:
        state = pending.pop()
        if not any(rank.steps for rank in state):
            outputs.add(tuple(rank.log for rank in state))
            continue
        following = list(moves(state))
        deadlocks |= not any(obliged for _, obliged in following)
        pending.extend({after for after, _ in following} - seen)
        seen.update(after for after, _ in following)
        if len(seen) > most_states:
            return None
    return outputs, deadlocks
