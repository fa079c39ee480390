"""Names that so many built-in and library types use that a call says nothing of its receiver."""

from quality_studio.index.nodes import words

_COMMON = words(
    """
    abort accept acquire add addall addeventlistener addlistener addrange all any append apply assign at begin bind
    build call cancel cast catch charat check clear clone close collect commit compare compareto compile concat
    connect contains containskey context convert copy copyto count create debug decode delete destroy discard dispose
    done dump dumps each emit empty encode end endswith entries equal equals err error errorf every exec execute exists
    extend fatal fatalf fetch fill filter finally find findall findindex first flatmap flush foreach format from get
    getattribute getbytes getclass getenumerator gethashcode getitem getkey getmessage getname gettype getvalue group
    handle has hash hashcode hasnext hasownproperty includes index indexof info init insert into invoke is isempty
    items iter iterator join json key keys last lastindexof len length less list listen load loads lock log lookup lower
    lstrip map marshal marshaljson match matches max merge min name new next now of off on once open parse partition
    peek pipe poll pop post print printf println push put query range read readline readlines recv reduce reject release
    remove removeall removeeventlistener removelistener render replace replaceall reset resolve result reverse rollback
    rstrip run save scan search seek select send set setattribute setdefault setitem setvalue shift size slice some sort
    splice split splitlines start startswith stop stream string strip sub submit subscribe substring sum swap tell test
    text then throw toarray tojson tolist tolower tolowercase tostring toupper touppercase trim trygetvalue type unlock
    unmarshal unmarshaljson unshift unsubscribe unwrap update upper use value valueof values wait warn warning where
    write writeline writelines writestring
    """
)


def is_common(name: str) -> bool:
    return len(name) < 3 or name.startswith("__") or name.lower().replace("_", "") in _COMMON
