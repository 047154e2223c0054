"""Greedy arc-eager dependency parsing, with spaCy's repairs and sentence breaks (Honnibal and Johnson 2015).

It runs on the host for every back end.
"""

import numpy as np

from stylescope_kernels.backend import Array, twin_in_place, twin_step

MOVES = "SDLRB"  # spaCy's letters for the five kinds of move
SHIFT, REDUCE, LEFT, RIGHT, BREAK = range(len(MOVES))
_NONE = -1  # As an index it finds the last entry, which every array by token has to spare.
_STACK_SLOTS, _BUFFER_SLOTS = 3, 2


def parse_tokens(
    terms: Array, hidden_bias: Array, output: Array, output_bias: Array, kinds: Array
) -> tuple[Array, Array]:
    """Return each token's head and the move that attached it, or -1 for both.

    `terms` (tokens + 1, 8, 2 * hidden) has what a token adds to the hidden layer in each slot, and last what
    an empty slot adds. `output` (hidden, moves) scores the moves, and `kinds` are their places in `MOVES`.
    """
    tokens = len(terms) - 1
    links, marks = np.full((5, tokens + 1), _NONE), np.zeros((2, tokens + 1), bool)
    stack = np.full(_STACK_SLOTS + tokens, _NONE)
    buffer = np.append(np.full(_BUFFER_SLOTS, _NONE), np.arange(tokens)[::-1])
    network = terms, hidden_bias, output, output_bias, np.empty_like(hidden_bias), np.empty_like(output_bias)
    _parse(network, kinds, stack, buffer, links, marks)
    return links[0, :-1], links[1, :-1]


@twin_in_place
def _parse(
    network: tuple[Array, ...], kinds: Array, stack: Array, buffer: Array, links: Array, marks: Array
) -> None:
    """The stack and the buffer both have their first token at the end, and `_NONE` below their last."""
    heads, moves, last_left, last_right, earlier_right = links[0], links[1], links[2], links[3], links[4]
    starts_sentence, put_back = marks[0], marks[1]
    top, front = _STACK_SLOTS - 1, len(buffer) - 1
    while stack[top] != _NONE or buffer[front] != _NONE:
        held, first, second = stack[top], buffer[front], buffer[front - 1]
        below = stack[top - 1]
        slots = (
            first,
            second,
            held,
            below,
            stack[top - 2],
            last_left[first],
            last_left[held],
            last_right[held],
        )
        may_join = held != _NONE and first != _NONE and not starts_sentence[first]
        may_shift = held == _NONE or (may_join and second != _NONE and not put_back[first])
        may_break = second == first + 1 and not starts_sentence[second]
        move = _best_move(network, slots, kinds, (may_shift, held != _NONE, may_join, may_join, may_break))

        kind = kinds[move]
        if kind == BREAK:
            starts_sentence[second] = True
        elif kind == REDUCE:
            top -= 1
            if heads[held] == _NONE and below != _NONE:
                front += 1
                buffer[front], put_back[held] = held, True
        elif kind == LEFT:
            if heads[held] != _NONE:
                last_right[heads[held]] = earlier_right[held]
            heads[held], moves[held], last_left[first], put_back[first] = first, move, held, False
            top -= 1
        else:
            if kind == RIGHT:
                heads[first], moves[first], earlier_right[first] = held, move, last_right[held]
                last_right[held] = first
            top, front = top + 1, front - 1
            stack[top] = first


@twin_step
def _best_move(
    network: tuple[Array, ...], slots: tuple[int, ...], kinds: Array, allowed: tuple[bool, ...]
) -> int:
    terms, hidden_bias, output, output_bias, sums, scores = network
    for unit in range(len(sums)):
        sums[unit] = hidden_bias[unit]
    for slot in range(len(slots)):
        term = terms[slots[slot], slot]
        for unit in range(len(sums)):
            sums[unit] += term[unit]
    for move in range(len(scores)):
        scores[move] = output_bias[move]
    for unit in range(len(output)):
        one, other, weights = sums[unit], sums[unit + len(output)], output[unit]
        value = one if one > other else other
        for move in range(len(scores)):
            scores[move] += value * weights[move]
    best = _NONE
    for move in range(len(scores)):
        if allowed[kinds[move]] and (best == _NONE or scores[move] > scores[best]):
            best = move
    return best
