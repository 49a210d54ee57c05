-- An event's card, rewritten with the rest of its row.
ALTER TABLE _store.events ADD COLUMN participants VARCHAR[];
ALTER TABLE _store.events ADD COLUMN places VARCHAR[];
ALTER TABLE _store.events ADD COLUMN happened DATE;
ALTER TABLE _store.events ADD COLUMN first_article_id BIGINT;
ALTER TABLE _store.events ADD COLUMN first_outlet_id BIGINT;
