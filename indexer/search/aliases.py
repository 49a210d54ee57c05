"""The other names of a participant or a place."""

from indexer.search.gazetteer import name_key, places_called
from indexer.search.names import bare_name, surname_of, usual_name, usual_names_of
from indexer.search.syntax import term_of
from storage.criteria import Name
from storage.entities import full_name_of
from storage.session import Session


def name_asked_for(session: Session, role: str, words: str) -> Name:
    """What a filter on a participant or a place finds. All names of one entity give the same."""
    name = bare_name(words) or words
    typed = term_of(name)
    if typed.ending is None:
        return Name([typed])
    if role == "place":
        [largest, *_] = places_called(name) or [None]
        return Name(
            [typed] if not largest or name_key(largest.name) == name_key(name) else [typed, term_of(largest.name)]
        )
    full, aliases = full_name_of(session, usual_name(name))
    surname = next((alias for alias in aliases if alias == surname_of(full)), None)
    others = dict.fromkeys([full, *usual_names_of(full), *(alias for alias in aliases if alias != surname)])
    return Name([term_of(other) for other in others], surname)
