"""Chaining the workers' results without waiting for them."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

Value = TypeVar("Value")
Next = TypeVar("Next")


def done(value: Value) -> Future[Value]:
    future: Future[Value] = Future()
    future.set_result(value)
    return future


def then(first: Future[Value], start_next: Callable[[Value], Future[Next]]) -> Future[Next]:
    """The outcome of the step that `start_next` starts with the result of `first`, or the first failure on the way."""
    outcome: Future[Next] = Future()

    def settle(second: Future[Next]) -> None:
        try:
            outcome.set_result(second.result())
        except Exception as error:
            outcome.set_exception(error)

    def proceed(_: object) -> None:
        try:
            start_next(first.result()).add_done_callback(settle)
        except Exception as error:
            outcome.set_exception(error)

    first.add_done_callback(proceed)
    return outcome
