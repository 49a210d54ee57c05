-- A move has a third side: the mentions that were `joined`, besides those that moved and those that they left.
ALTER TABLE _store.correction_mentions ADD COLUMN joined BOOLEAN DEFAULT false;
