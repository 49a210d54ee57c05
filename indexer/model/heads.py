"""The columns of the encoder's output. Every head is linear per token, so a span's value is its tokens' mean."""

TAG = slice(0, 4)
OUTSIDE, BEGIN, INSIDE, PARTICLE = range(4)

ROLE = slice(4, 8)
NO_ROLE, PARTICIPANT, PLACE, TIME = range(4)

EMPTY = 8  # "said" and the like
UNCERTAIN = 9
SEPARABLE = 10  # the verb's particle comes later in the sentence
MAIN = slice(11, 14)  # one logit for each of: the title, the first sentence, the rest
SENTIMENT = slice(14, 17)
SENTIMENTS = ("neutral", "positive", "negative")

EVENT = slice(17, 81)  # close for mentions of one event
PHRASE = slice(81, 145)  # close for words that mean the same, in any context and language
MEANING = slice(145, 273)  # the full encoder's token states, most telling dimensions first
WIDTH = 273
