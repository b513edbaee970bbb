"""What columns are called: in lower case without punctuation, the most telling name first."""


def _sides(*sides: str) -> str:
    starts = ("to", "dim", "dimto", "dimension", "dimensions", "dimensionto", "distanceto", "size")
    return " ".join(
        start + side for start in (*starts, "ref", "referencepoint", "") for side in sides
    )


NAMES = {
    "id": "mmsi userid sourcemmsi ssvid vesselid shipid craftid trackid trajectoryid trajid "
    "objectid targetid boatid uid identifier id vessel ship boat track 渔船id 船舶id",
    "time": "basedatetime datetime timestampexternal timestamp positiontime msgtime messagetime "
    "time tstamp epoch unixtime unixtimestamp epochtime posixtime dtpos dt ts t toa rxuxtime "
    "rxtime received receivedat receivetime recordedat observedat reportedat date "
    "horodatage heure hora zeit uhrzeit tid tijd время 时间 時刻",
    "date": "date day fecha datum dato дата 日期",
    "lon": "longitude lon long lng longitud longitudine lengdegrad längengrad долгота 经度 経度 x",
    "lat": "latitude lat latitud latitudine breddegrad breitengrad широта 纬度 緯度 y",
    "geometry": "geometry geom wkt wkb thegeom point",
    "sog": "sog speedoverground groundspeed speed spd velocity knots vitesse velocidad velocidade "
    "geschwindigkeit snelheid fart скорость 对地航速 航速 速度",
    "cog": "cog courseoverground course rumbo rumo kurs koers курс 对地航向 航向 方向",
    "heading": "trueheading heading hdg cap 船首向",
    "nav_status": "navstatus navigationalstatus navigationstatus navstat status nav",
    "station": "typeofmobile nmeatype msgtype messagetype messagenr messageid msgid",
    "name": "vesselname shipname name nom nombre nome navn 船名",
    "imo": "imo",
    "call_sign": "callsign 呼号",
    "type": "declaredtype vesseltype shiptype shipandcargotype typeofship typeofshipandcargo "
    "typeandcargo type tipo skipstype schiffstyp 船舶类型 category shipclass vesselgroup",
    "length": "length loa lengthoverall longueur eslora lengde 船长",
    "beam": "beam width breadth largeur manga bredde 船宽",
    "draught": "draught draft maximumstaticdraught maxdraught calado tiefgang dypgang 吃水",
    "destination": "destination dest destino 目的地",
    "to_bow": _sides("bow", "a"),
    "to_stern": _sides("stern", "b"),
    "to_port": _sides("port", "c"),
    "to_starboard": _sides("starboard", "star", "stbd", "d"),
}
DISTANCES = ("to_bow", "to_stern", "to_port", "to_starboard")  # from the antenna
VOYAGE_DATA = ("draught", "destination")
PARTICULARS = ("name", "imo", "call_sign", "length", "beam", *DISTANCES)

# For `--column`.
SYNONYMS = {
    "mmsi": "id",
    "timestamp": "time",
    "longitude": "lon",
    "latitude": "lat",
    "speed": "sog",
    "course": "cog",
    "status": "nav_status",
    "declared_type": "type",
    "width": "beam",
    "draft": "draught",
}

PREFIXES = "ais|vessel|ship|position|pos|gps|report|reported|properties|utc|local|epoch|unix"
SPEED_WORDS = {
    "tenths": "(?:kn|knots?|kts?)?(?:x10|tenths?)(?:ofaknot|kn|knots?|kts?)?"
    "|(?:01|110|deci)k[a-z]*",
    "m/s": "ms|mps|ms1|mpers|msec|met(?:re|er)s?persec(?:ond)?",
    "km/h": "kmh|kph|kmph|kmhr|kmperh(?:our)?",
    "mph": "mph",
    "knots": "kn|knots?|kts?",
}
_ANGLE = "deg|degs|degrees?|dd|decimal|decimaldegrees|wgs84|true|rad|radians"
_NUMBER = "no|nr|num|number|code|id"
_CLOCK = "utc|gmt|z|local|iso|iso8601|epoch|unix|s|sec|secs|seconds|ms|millis|milliseconds|us|ns"
SUFFIXES = {
    **dict.fromkeys(("lon", "lat", "cog", "heading"), _ANGLE),
    **dict.fromkeys(("id", "imo", "nav_status"), _NUMBER),
    **dict.fromkeys(("time", "date"), _CLOCK),
    **dict.fromkeys(("length", "beam", "draught", *DISTANCES), "m|metres|meters"),
    "sog": "|".join(SPEED_WORDS.values()),
    "type": f"{_NUMBER}|name|text|description|summary",
}

# Words that give a column its role among any others.
TELLING = {
    "id": "mmsi ssvid",
    "time": "time timestamp datetime date epoch utc",
    "lon": "longitude lon lng",
    "lat": "latitude lat",
    "sog": "sog",
    "cog": "cog",
    "imo": "imo",
    "call_sign": "callsign",
    "name": "shipname",
    "type": "shiptype",
    "draught": "draught",
}
# Words that add nothing: to any name; to a fix's; and as the name of an enclosing object.
OF_THE_SHIP = "vessel ship boat navire buque navio static of the de du del do value"
OF_THE_FIX = "ais position positions pos gps fix report reported last latest location dynamic"
ENCLOSING = (
    "ais geometry data properties attributes payload result results record info details meta "
    "metadata decoded voyage motion navigation nav kinematics track point points particulars hull "
    "size dimension dimensions"
)
# Words that make it another place, time or ship, or something worked out.
ELSEWHERE = (
    "eta etd ata atd arrival departure dest destination origin port home prev previous next "
    "start end first min max avg mean std delta diff gap since mother parent base station "
    "mothership receiver satellite other nearest zone build built bbox cell error"
)
