"""Compile the English synonyms, hypernyms, hyponyms and fixed expressions from WordNet 3.0."""

from lexicon import choices
from lexicon.natural import natural_table
from lexicon.plain import compounds, every_synonym
from lexicon.sources import read_arguments, save_table

if __name__ == "__main__":
    read_arguments(__doc__)
    save_table("synonyms", natural_table(choices.synonyms))
    save_table("hypernyms", natural_table(choices.hypernyms))
    save_table("hyponyms", natural_table(choices.hyponyms))
    save_table("synonyms_all", every_synonym())
    save_table("compounds", compounds())
