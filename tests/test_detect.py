import pytest

from hf_augment.text.detect import other_language
from tests.samples import GERMAN, REVIEWS

SPANISH = [
    "La comida llegó fría y el camarero no se disculpó.",
    "Es el mejor libro que he leído en todo el año.",
    "No volvería a comprar esta lámpara para mi habitación.",
    "El envío fue muy rápido y el paquete estaba en buen estado.",
]
RUSSIAN = [
    "Еда была холодной, а официант даже не извинился.",
    "Это лучшая книга из тех, что я прочитал за год.",
    "Доставка оказалась быстрой, и посылка пришла целой.",
]
CHINESE = ["这家餐厅的菜很好吃，服务也不错。", "我等了很久，快递还没有到。", "这本书是我今年读过最好的一本。"]
KEYWORDS = [
    "kettle lamp sofa chair",
    "printer cable router modem",
    "tea coffee cocoa cola",
    "pen ink pad clip",
]


@pytest.mark.parametrize(
    ("texts", "language"),
    [(GERMAN, "de"), (SPANISH, "es"), (RUSSIAN, "ru"), (CHINESE, "zh"), (REVIEWS, "en")],
)
def test_prose_passes_as_its_own_language_and_no_other(texts, language):
    assert other_language(texts, language) is None
    assert other_language(texts, "tr") == language


@pytest.mark.parametrize(
    ("texts", "declared"),
    [
        (GERMAN[:2], "en"),
        (GERMAN + REVIEWS, "en"),
        (KEYWORDS, "en"),
        ([f"https://example.org/{n} @user{n} #tag {n}" for n in range(50)], "de"),
        (RUSSIAN, "uk"),
        (GERMAN, "tlh"),
        ([], "en"),
    ],
    ids=["too little", "a mixture", "keywords", "no prose", "a relative", "an unknown language", "nothing"],
)
def test_any_doubt_lets_the_data_through(texts, declared):
    assert other_language(texts, declared) is None
