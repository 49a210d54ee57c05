-- The words around a mention, from which its event's title may be taken.
ALTER TABLE _store.mentions ADD COLUMN naming VARCHAR;
-- On an article's first mention of its main event: the day that its opening names, if none of them has its own.
ALTER TABLE _store.mentions ADD COLUMN hinted DATE;
-- The surname or initials that stood for `name` in the text.
ALTER TABLE _store.arguments ADD COLUMN short VARCHAR;
-- Where a place is, and an event's first place that is on the map.
ALTER TABLE _store.arguments ADD COLUMN location
    STRUCT(town VARCHAR, region VARCHAR, country VARCHAR, latitude DOUBLE, longitude DOUBLE);
ALTER TABLE _store.events ADD COLUMN location
    STRUCT(town VARCHAR, region VARCHAR, country VARCHAR, latitude DOUBLE, longitude DOUBLE);
