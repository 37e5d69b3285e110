"""The models that ``compare`` trains. The label-alignment measure takes them as surrogates too."""

from hf_augment.learners.base import Learner, Lesson, Predictor
from hf_augment.learners.classical import Embeddings, Tfidf
from hf_augment.learners.fine_tuned import FineTuned
from hf_augment.learners.task import Task
from hf_augment.learners.teacher import Teacher

__all__ = ["Embeddings", "FineTuned", "Learner", "Lesson", "Predictor", "Task", "Teacher", "Tfidf"]
