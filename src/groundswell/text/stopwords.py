"""The stop words of all languages together. `PeriodPosts.terms` flags those of each post's own language."""

from groundswell.text.languages import languages

STOPWORDS = frozenset(word for language in languages().values() for word in language.stop_words)
