import gzip

import numpy as np
import pytest

from striver import StriverError
from striver.mining.recommend.rating_files import RatingReader, respelled

EXPECTED = [("007", "x1", 3.5, 11_576), ("8", "x2", 4, 11_590.5)]


@pytest.fixture
def read(tmp_path):
    def rows(content, is_training=True, **options):
        (file := tmp_path / "r.csv").write_bytes(
            content if type(content) is bytes else content.encode()
        )
        table = RatingReader(rows.said.append, **options).read(file, is_training)
        ids = [[each.ids[at] for at in each.places] for each in (table.users, table.items)]
        rest = [each.tolist() for each in (table.ratings, table.days) if each is not None]
        return list(zip(*ids, *rest, strict=True))

    rows.said = []
    return rows


def lines(separator, first="1000166400", second="1001419200"):
    return f"007,x1,3.5,{first}\n8,x2,4,{second}\n".replace(",", separator)


@pytest.mark.parametrize(
    "content",
    [
        *(lines(separator) for separator in (",", ", ", ";", "\t", "|", "::", " ", "  ")),
        "user item rating time\n" + lines(" ").replace("\n", " \n"),
        "userId,movieId,rating,timestamp\r\n" + lines(",").replace("\n", "\r\n\r\n,,,\r\n"),
        "user_id:token\titem_id:token\trating:float\ttimestamp:float\n" + lines("\t"),
        "My export\n\nUser-ID;ISBN;Book-Rating;Date\n" + lines(";").replace(".", ","),
        ",time,Stars,movie,user\n0,1000166400,3.5,x1,007\n1,1001419200,4.0,x2,8",
        "user,item,rating,time\n" + lines(",").replace("\n", "\nuser,item,rating,time\n"),
        '"007","x1","3,5","1000166400"\n"8","x2","4","1001419200"',
        "# My export, of 2001\n% and more\n" + lines("\t"),
        gzip.compress(lines(",").encode()),
        *(lines(",").encode(encoding) for encoding in ("utf-8-sig", "utf-16")),
        lines(",", "1000166400000", "1001419200000"),
        lines(",", "37145", "37159.5"),
        lines(",", "2001-09-11", "2001-09-25T14:00:00+02:00"),
        lines(",", "11.09.2001", "25.09.2001 12:00"),
        lines(",", "9/11/2001", "9/25/2001 12:00 PM"),
        lines(",", "11 Sep 2001", "1001419200"),
    ],
)
def test_files_as_people_save_them_read_alike(read, content):
    assert read(content) == EXPECTED


def test_days_may_be_eight_digits_or_missing(read):
    assert read("a,x,20010911\nb,y,20010925") == [("a", "x", 11_576), ("b", "y", 11_590)]
    assert np.isnan(read("a,x,1,2001-09-11\nb,y,2,\n")[1][3])
    assert read("user,item,rating,time\na,x,1,") == [("a", "x", 1)]


def test_a_first_line_of_plain_names_is_data(read):
    assert read("ann,alien\nbo,brazil\ncy,alien")[0] == ("ann", "alien")
    assert "'ann,alien' is read as user,item" in read.said[0]


def test_options_settle_what_a_file_leaves_open(read):
    fields = {"user": "Wer", "item": "1", "rating": "note"}
    assert read("was,wer,note,bemerkung\nx,a,2,gut", fields=fields) == [("a", "x", 2)]
    assert "not used: bemerkung" in read.said[0]
    assert read("x,a,2,9", fields={"user": "2", "item": "1", "time": ""}) == [("a", "x", 2)]
    assert read("who,what\n1,2\n3,4", fields={"user": "1", "item": "2"}) == [("1", "2"), ("3", "4")]
    assert read("user,item,shelf\na,x,1", fields={"rating": ""}) == [("a", "x")]
    assert read("a,x,1,11/09/2001", dates="day-first") == [("a", "x", 1, 11_576)]


def test_a_test_file_without_a_header_is_not_read_the_wrong_way_round(tmp_path):
    (train := tmp_path / "train").write_text("item,user,rating\n1,2,3")
    (test := tmp_path / "test").write_text("1,2")
    (reader := RatingReader(print)).read(train)
    with pytest.raises(StriverError, match="items before its users"):
        reader.read(test, is_training=False)
    (reader := RatingReader(print, {"item": "1", "user": "2"})).read(test)
    assert reader.read(test, is_training=False).users.ids == ["2"]


def test_a_test_file_may_leave_ratings_out(read):
    assert np.isnan(read("a,x,1\nb,y,?\nc,z", is_training=False)[2][2])
    assert read("user,item", is_training=False) == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("user,item\n", "no rows"),
        ('{"user": 1}', "JSON"),
        ("1\n2", "line 1: there is no item column"),
        ("who,what,how\n1,2,3", "line 1: no header names"),
        ("who,what\n1,2\n3,4", "line 1: no header names"),
        ("V1,V2\n1,2\n3,4", "line 1: no header names"),
        ("Ratings 2024\n1,2,3\n1,3,4", "line 1: 'Ratings 2024' is neither"),
        ("1,2,3,4,5", "line 1: 5 cells and no header"),
        ("user,item,liking\n1,2,3", "'liking' has no known use"),
        ("user,item,rating,rating\n1,2,3,4", "two columns"),
        ("1,2,3\n\n1,3,good", "line 3: the rating 'good'"),
        ("1,2,3\n" * 5000 + "1,3,inf", "line 5001: the rating 'inf'"),
        ("1,2,3\n1,3", "line 2: the rating is missing"),
        ("1;2;3\n1;3;1,234", "line 2: .* decimal or a thousands"),
        ("user,item,rating\n1,2,3,5", "line 2: 4 cells"),
        ("1,2,3\n,3,4", "line 2: the user is missing"),
        ("1,9.78014E+12,3", "line 1: the item .* rounded"),
        ('1,2,3\n1,"3,4', "line 2: the quotes"),
        ("1,2,3,1/2/2024", "line 1: .* --dates"),
        ("1,2,3,2024-01-01\n1,3,3,soon", "line 2: the time 'soon'"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_line_is_named(read, content, message):
    with pytest.raises(StriverError, match=message):
        read(content)


def test_ids_match_across_files_only_where_one_lost_its_zeros():
    assert respelled(["42", "7.0", "0", "x"], ["0042", "7", "000"]) == ["0042", "7", "000", "x"]
    assert respelled(["0042"], ["42"]) == ["42"]
    assert respelled(["42", "01"], ["0042"]) == ["42", "01"]
    assert respelled(["7"], ["07", "007"]) == ["7"]
