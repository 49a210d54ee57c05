import numpy as np

from indexer.encoding.subwords import tokenize


def test_tokens_are_those_of_the_whole_sentence(worker, sample_articles):
    tokenizer = worker.runtime().tokenizer
    sentences = [article["text"].replace("\n", " ") for article in sample_articles[:20]]
    sentences += ["two  spaces\tand a tab", "日本語の文章" * 9, "ﬁne x\u00a0y … 😀 é", "x"]
    expected = tokenizer.encode_batch(sentences)
    ids, spans, lengths = tokenize(tokenizer, sentences)
    assert lengths.tolist() == list(map(len, expected))
    assert ids.tolist() == [id_ for sentence in expected for id_ in sentence.ids]
    whole = np.array([span for sentence in expected for span in sentence.offsets])
    is_real = whole[:, 1] > whole[:, 0]
    assert np.array_equal(spans[is_real], whole[is_real]) and not np.diff(spans[~is_real]).any()
