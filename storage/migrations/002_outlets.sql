-- Release 0.1.0 joined publishers whose domains look alike. Parting them needs the list of public suffixes, so it is
-- done when the index is opened.
INSERT INTO _store.settings SELECT 'holds_look_alike_outlets', 'yes' WHERE EXISTS (FROM _store.outlets);
