"""A cached property that takes no lock.

Before Python 3.12, that of `functools` holds one while it computes. A process that is
forked at that moment inherits the lock without the thread, and waits for ever.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property:
        """Threads that race may each compute the value, and all get the first."""

        def __init__(self, function):
            self.function, self.__doc__ = function, function.__doc__

        def __get__(self, instance, owner):
            if instance is None:
                return self
            name = self.function.__name__
            return vars(instance).setdefault(name, self.function(instance))
