"""English words that play one part, so that an example of one teaches the others."""

_WORDS = {
    "month": """
        january february march april may june july august september october november december
        jan feb mar apr jun jul aug sep sept oct nov dec spring summer autumn fall winter
    """,
    "weekday": """
        monday tuesday wednesday thursday friday saturday sunday mon tue tues wed thu thur thurs
        fri sat today tomorrow tonight
    """,
    "clock": "am pm noon midnight clock",
    "when": "time times when date dates deadline",
    "where": "place where location venue address held",
    "who": "who speaker speakers lecturer presenter presented presents name guest featuring",
    "contact": """
        host hosts hosted contact appointment appointments call mail email phone sponsor sponsored
        advisor chair organiser organizer
    """,
    "speaks": """
        speak speaks speaking talk talks discuss discusses present give giving describe lecture
        seminar colloquium visiting visit
    """,
    "honorific": "dr prof professor mr mrs ms miss sir rev doctor",
    "role": """
        director president manager assistant associate candidate student scientist engineer
        fellow dean head senior researcher officer
    """,
    "room": """
        room rm hall auditorium building bldg floor lounge wing suite theatre theater library
        classroom tower house campus street avenue road
    """,
    "institution": """
        university univ universitat college institute inst department dept school laboratory
        laboratories lab labs center centre division faculty
    """,
    "company": "inc corp corporation ltd co company gmbh llc plc",
    "publisher": """
        press publishers publisher publishing publications books verlag springer wiley elsevier
        addison wesley prentice mcgraw kluwer kaufmann erlbaum academic
    """,
    "meeting": """
        proceedings proc conference conf symposium symp workshop congress meeting annual
        international intl int
    """,
    "periodical": """
        journal transactions trans letters review bulletin magazine annals communications notices
        quarterly acta surveys
    """,
    "society": "acm ieee siam aaai ijcai usenix sigplan sigmod sigart society association",
    "report": "report rep technical tech tr thesis dissertation phd master memo manuscript",
    "status": "appear submitted preparation forthcoming unpublished available preprint personal",
    "editor": "editor editors ed eds edited",
    "pages": "pp pages page pg",
    "volume": "vol volume no number issue chapter",
    "ordinal": """
        first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth
        thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth
        th nd rd st
    """,
    "particle": "van von de der den del di da la le jr",
    "function": "a an the of for to on with by from as is are be will that this using",
    "region": """
        usa uk us america canada mexico brazil england scotland ireland france germany italy spain
        portugal netherlands holland belgium switzerland austria sweden norway denmark finland
        poland greece russia israel india china japan korea australia alabama alaska arizona
        california colorado connecticut florida georgia hawaii illinois indiana iowa kansas
        maryland massachusetts mass michigan minnesota missouri nevada jersey carolina ohio oregon
        pennsylvania tennessee texas utah virginia washington wisconsin ontario quebec
        ca ma ny nj pa tx wa il mi md fl az nm nc va wi mn ct ri ga dc
        amsterdam atlanta austin baltimore berkeley berlin boston cambridge chicago dallas denver
        diego edinburgh francisco houston london los angeles madison madrid montreal munich orlando
        oxford palo alto paris philadelphia pittsburgh portland rome san santa seattle stockholm
        sydney tokyo toronto vancouver vienna york zurich
    """,
    "given name": """
        aaron adam ahmed al alan albert alex alexander ali alice allen amy ana andre andrea andreas
        andrew andy angela ann anna anne anthony antonio arthur barbara barry ben benjamin bernard
        beth betty bill bob brad brian bruce carl carlos carol caroline catherine charles chris
        christian christine christopher chuck claire craig cynthia dale dan daniel dave david dean
        deborah dennis diana diane dick don donald donna doug douglas edward elaine elena elizabeth
        ellen emily emma eric erik eugene eva francis frank fred frederick gary geoffrey george
        gerald glenn gordon greg gregory hans harold harry helen henry herbert hiroshi howard ian
        ivan jack jacob james jan jane janet jason jay jean jeff jeffrey jennifer jeremy jerry
        jessica jill jim joan joe joel johan john jon jonathan jorge jose joseph joshua juan judith
        judy julia julie karen karl kate katherine kathleen kathy keith ken kenneth kevin kim klaus
        kurt larry laura lawrence lee leonard leslie linda lisa louis luis manuel marc marco
        margaret maria marie mario mark martha martin mary matt matthew michael michel michelle mike
        mohammed nancy neil nicholas nick nina norman olga oliver pamela pat patricia patrick paul
        pedro peter phil philip pierre rachel raj ralph randy ravi ray raymond rebecca richard rick
        rob robert robin roger ron ronald roy russell ruth sam samuel sandra sanjay sara sarah scott
        sean sergei sharon simon stanley stefan stephen steve steven stuart sue susan takeshi ted
        terry thomas tim timothy todd tom tony victor vijay vincent vladimir walter wayne wei wendy
        william wolfgang yuri
    """,
}

WORD_CLASSES = {word: name for name, words in reversed(_WORDS.items()) for word in words.split()}
"""By a word in lower case: the first class that lists it."""
