import pytest

from striver import StriverError
from striver.mining.recommend.item_texts import TEXT_REACH, read_item_texts


@pytest.fixture
def read(tmp_path):
    def texts(content, column=""):
        (file := tmp_path / "items").write_text(content)
        return read_item_texts(file, ["01", "02", "03"], texts.said.append, column)

    texts.said = []
    return texts


@pytest.mark.parametrize(
    "content",
    [
        "movieId,title,genres\n1,Toy Story,Comedy\n2,Heat,\n",
        "My films\n\nPlot;Year;Item-ID;Tag\nToy Story;1995;01;Comedy\nHeat;1995;02;N/A\n",
        "id,item,name\n7,01,Comedy\n8,02,Heat\n9,01,Toy Story\n",
        "sku\tid\tname\tgenre\n5\t01\tToy Story\tComedy\n6\t02\tHeat\n",
        '{"_id": 1.0, "text": "Toy Story", "tags": ["Comedy"], "at": "1995-11-22T10:00:00Z"}\n'
        '{"_id": "2", "title": "Heat", "url": "https://example.org/heat", "votes": 3}',
        '[{"item_id": 1, "a": "Toy Story", "b": "Comedy"}, {"item_id": 2, "a": "Heat"}]',
    ],
)
def test_every_column_of_words_is_text(read, content):
    assert read(content) == {"01": "Comedy\nToy Story", "02": "Heat"}
    assert "1 of the items have no text" in read.said[1]


def test_the_columns_are_named_and_a_long_text_leaves_room_for_the_title(read):
    text = read(f"Werk,Inhalt,Jahr,Titel\n01,{'lang ' * 1000},1999,Kurz", "werk")["01"]
    assert text.startswith("Kurz")
    assert len(text) <= TEXT_REACH + 1
    assert read.said[0].endswith("the items are in Werk, and their texts in Inhalt, Titel.")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "has no records"),
        ("01,Toy Story", "no header names an id"),
        ("id,text\n9,Heat", "no record has the id of an item, such as '01'"),
        ("id,year\n01,1995", "no column but 'id' has words"),
        ("id,text\n01,Heat\n,Alien", "line 3: the id is missing"),
        ("id,text\n01,Heat, again", "line 2: 3 cells"),
        ('{"id": 1, "text": "Heat"}\n{"id": [2]}', "line 2: the id must be"),
    ],
)
def test_a_bad_catalogue_is_named(read, content, message):
    with pytest.raises(StriverError, match=message):
        read(content)
