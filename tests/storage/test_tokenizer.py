from storage.tokenizer import search_terms, tokens, word_set


def test_figures_initials_and_marks_stay_in_their_word():
    assert tokens("U.S. pays $1,250.5 for cafe\u0301s") == ["U.S.", "pays", "1,250.5", "for", "cafe\u0301s"]
    assert search_terms("U.S. pays $1,250.5 for Cafés") == ["u", "s", "pays", "1", "250", "5", "for", "cafes"]


def test_unspaced_scripts_are_cut_by_character_and_compared_in_pairs():
    assert tokens("NHK東京で3人") == ["NHK", "東", "京", "で", "3", "人"]
    assert word_set("NHK東京で3人") == {"nhk", "東京", "京で", "3", "人"}
