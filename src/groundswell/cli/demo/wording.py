"""What the simulated authors say. A `{slot}` is filled from `SLOTS`, or with the facts of an event."""

from typing import NamedTuple


class Subject(NamedTuple):
    posts: list[str]
    replies: list[str]


def _items(text: str) -> list[str]:
    return [" ".join(item.split()) for item in text.split("|")]


def _subject(posts: str, replies: str) -> Subject:
    return Subject(_items(posts), _items(replies))


SLOTS = {
    "weekday": _items("Monday | Tuesday | Wednesday | Thursday | Friday | Saturday | Sunday"),
    "when": _items("today | this morning | tonight | this afternoon | last night | after work | at lunch | yesterday"),
    "someone": _items(
        """my sister | my brother | my roommate | my neighbor | my dad | my mom | my coworker | my partner | our kid |
        my cousin | my best friend | my aunt | my boss | grandma"""
    ),
    "food": _items(
        """tacos | ramen | pancakes | chili | dumplings | pizza | lasagna | pierogi | barbecue | curry | waffles | pho |
        cornbread | bagels | falafel | meatloaf | apple pie | brisket | gumbo | cinnamon rolls | fried rice | donuts"""
    ),
    "spot": _items(
        """library | farmers market | diner | bakery | gym | bookstore | park | museum | hardware store | coffee shop |
        thrift store | brewery | laundromat | bowling alley | record shop | zoo | food truck | post office"""
    ),
    "chore": _items(
        """doing laundry | cleaning the garage | answering emails | fixing the sink | painting the hallway | studying |
        sorting receipts | grading papers | building a shelf | packing boxes | updating my resume | washing dishes"""
    ),
    "hobby": _items(
        """knitting | chess | pottery | guitar | baking | running | birding | yoga | sketching | climbing | piano |
        woodworking | photography | pickleball | sewing | swimming | crosswords"""
    ),
    "work": _items("podcast | novel | documentary | album | sitcom | board game | movie | audiobook | musical | comic"),
    "good": _items("great | perfect | underrated | surprisingly good | excellent | lovely | wonderful | worth it"),
    "bad": _items("awful | miserable | rough | exhausting | terrible | brutal | the worst | no fun"),
    "pet": _items("dog | cat | puppy | kitten | rabbit | parrot | beagle | old tabby"),
    "thing": _items("keys | glasses | charger | gloves | wallet | headphones | umbrella | slippers | remote | scarf"),
    "sport": _items("hockey | basketball | football | soccer | volleyball | wrestling"),
    "sky": _items("gray | windy | sunny | chilly | foggy | drizzly | crisp | mild | frosty"),
    "number": _items("two | three | four | five | six"),
    "hour": _items("9am | 10am | 11am | noon | 2pm | 4pm | 5pm"),
    "venue": _items("city hall | the courthouse | the main square | the campus gates | the county building"),
    "symptom": _items("a fever | chills | a cough | a sore throat | body aches | a headache | a runny nose"),
    "remedy": _items("tea | chicken soup | cough syrup | NyQuil | honey and lemon | a long nap | ibuprofen"),
    "ending": [""] * 14 + [f" {end}" for end in _items("lol | honestly | 🙂 | 😅 | #weekend | #smallwins | #mood")],
}

CAUSES = (
    ("the rent increases", "#RentRelief"),
    ("the bus cuts", "#SaveOurBuses"),
    ("the school closures", "#KeepSchoolsOpen"),
    ("the tuition hike", "#FreezeTuition"),
    ("the hospital layoffs", "#SafeStaffing"),
    ("the new landfill", "#NoLandfill"),
    ("the utility rates", "#FairRates"),
    ("the wage freeze", "#FairContract"),
)

SMALL_TALK = _subject(
    """Made {food} {when} and it turned out {good}{ending} | Where do I find decent {food} in {city}? |
    {someone} swears the {food} by the {spot} can't be beaten{ending} | The new {spot} in {city} is {good}{ending} |
    Spent {number} hours {chore} {when}{ending} | Should be {chore}, thinking about {food} instead{ending} |
    {number} weeks into {hobby} and I am finally getting somewhere{ending} | Anyone in {city} into {hobby}? |
    {someone} talked me into {hobby}. Verdict: {good} | Finished that {work} {when}. {number} stars{ending} |
    Need a new {work} to get me through {chore} | The {pet} stole my {thing} again{ending} |
    Left my {thing} at the {spot} {when}{ending} | Our {pet} has opinions about this {sky} weather{ending} |
    {sky} in {city} {when}, good excuse for {food} | What a {sport} game {when}!{ending} |
    Taking {someone} to see some {sport} on {weekday} | Traffic near the {spot} was {bad} {when}{ending} |
    Ran into {someone} at the {spot} and we talked for an hour | {number} meetings before {hour}, {bad}{ending} |
    Is it {weekday} yet?{ending} | Happy birthday to {someone}! There will be {food} |
    Walked the {pet} down to the {spot}, {sky} but {good} | {someone} loved that {work} about {hobby} |
    Plans for {weekday}: {hobby}, {food}, no alarm{ending} | Found my {thing} while {chore}{ending} |
    The line at the {spot} {when} was out the door | Trading {hobby} lessons for {food}, serious offers only""",
    """same here | ha, {someone} says that too | try the {spot}, it's {good} | this made my day | tell me more |
    count me in for {weekday} | now I want {food} | pictures please | so true | good luck with that""",
)
LOOKALIKES = _subject(
    """Cabin fever is real, even the {pet} feels it | That {work} was a total fever dream |
    Got my flu shot at the pharmacy by the {spot} | Halfway through that {work} about the Spanish flu |
    {chore} gave me a headache | Pep rally before the {sport} game on {weekday} | So sick of {chore} |
    The {pet} is on strike until dinner improves | Join us for {hobby} at the {spot} on {weekday} |
    Enjoyed the {work} about the history of protest songs | Renewed a permit at city hall {when}""",
    "ha, same | good for you | sounds about right | I needed that laugh",
)
SYMPTOMS = _subject(
    """Woke up with {symptom} and no energy. Not now please | {someone} came home with {symptom} {when} |
    Home sick with {symptom}, living on {remedy} | Half the office is coughing {when} |
    Something is going around in {city}, {number} people out sick at work | Can't stop shivering. Feverish and achy |
    Called in sick. I have {symptom} and I feel {bad} | I think I'm getting sick, time for {remedy} |
    Up all night coughing, and now {someone} has {symptom} | The thermometer says 102. So much for {hobby}""",
    "feel better soon | try {remedy} | oh no, {someone} has {symptom} too | rest and fluids! | it's going around",
)
FLU = _subject(
    """It's the flu. Day {number} and still {bad} | {someone} tested positive for influenza {when} |
    Urgent care in {city} is packed, everyone has the flu | Down with the flu, send {remedy} #flu |
    Tried {number} pharmacies before I found Tamiflu | {number} kids in our class are out with flu |
    This flu is {bad}. I've had {symptom} since {weekday} | Flu season has hit {city} hard #fluseason |
    Caught the flu from {someone}, no {hobby} for me this week""",
    "get well soon | the flu got us too | ask about Tamiflu | it took me {number} days to shake the fever",
)
CALLS = _subject(
    """Rally against {cause} {on_the_day}, {hour} at {venue}. Bring signs {tag} |
    {city}: join us {on_the_day} to protest {cause} {tag} | Making banners for the protest {on_the_day} with {someone} |
    Organizers expect a big turnout {on_the_day} over {cause} | Walkout {on_the_day}. We demand a vote on {cause} |
    Who else is marching {on_the_day} in {city}? {tag} | Need a ride to the rally {on_the_day}, anyone? |
    Enough of {cause}. Take to the streets {on_the_day}, spread the word {tag}""",
    "I'll be there | what time does it start? | bringing {someone} {on_the_day} | shared, solidarity {tag}",
)
PROTEST = _subject(
    """Big crowd outside {venue} in {city} right now {tag} | Protesters are chanting against {cause} downtown |
    Streets closed around {venue} for the demonstration | Proud of everyone who showed up against {cause} {tag} |
    Hundreds of marchers just passed the {spot} | Buses rerouted in {city}, demonstrators on the bridge |
    Lost my voice chanting with {someone} {tag}""",
    "wish I could be there | how big is the crowd? | stay safe | I can hear it from here",
)

INCIDENT = _subject(
    """{incident} in {city}. {sign}, and {effect} | {sign} by the {spot}. Is it the {incident}? |
    {someone} just told me about the {incident}: {effect} | {effect} after the {incident}, this is {bad} |
    Anyone know more about the {incident}? {sign} here | {sign} and {effect}. Be careful, {city} |
    So much for {hobby} {when}, {effect} because of the {incident} | {incident} update from {city}: {sign} |
    {sign}!! The {pet} is terrified #{hashtag} | Heading to {someone}'s place, {effect} #{hashtag} |
    {number} hours since the {incident} and {effect}""",
    """stay safe | is everyone ok? | {sign}, on our street too | any official word on the {incident}? |
    checking on {someone} now | I heard {effect}""",
)


def _facts(names: str, signs: str, effects: str) -> dict[str, list[str]]:
    hashtag = names.partition("|")[0].replace(" ", "")
    return {"incident": _items(names), "sign": _items(signs), "effect": _items(effects), "hashtag": [hashtag]}


# The slots of each kind of incident. Witnesses share words, but not whole sentences.
FACTS = {
    "water main break": _facts(
        "water main break | burst main | water outage",
        "Dry taps | Brown water | No pressure | A geyser of water",
        "there is a boil advisory | bottled water is gone | no showers | the water is off",
    ),
    "blizzard": _facts(
        "blizzard | snowstorm | whiteout",
        "Huge drifts | Sideways snow | Zero visibility | Snow to the windows",
        "the plows gave up | drivers are stranded | the highway is shut | we are snowed in",
    ),
    "earthquake": _facts(
        "earthquake | quake | tremor",
        "So much shaking | Rattling shelves | Another aftershock | The floor is shaking",
        "our wall is cracked | bridges are being inspected | the dishes are broken | we all ran outside",
    ),
    "power cut": _facts(
        "blackout | power outage | power cut",
        "All dark | No power | Dead streetlights | A substation blew",
        "we are down to candles | the freezer is thawing | generators are humming | the power is still off",
    ),
    "flood": _facts(
        "flood | flooding | flash flood",
        "The river is rising | Flooded roads | Cars underwater | The creek is overflowing",
        "the basement is flooded | they need sandbags | boats are out | the underpass is submerged",
    ),
    "warehouse fire": _facts(
        "warehouse fire | fire | blaze",
        "Black smoke | Huge flames | Falling ash | So many fire trucks",
        "the smoke is everywhere | firefighters are still there | the roof collapsed | it smells burnt",
    ),
    "train derailment": _facts(
        "derailment | train derailment | train wreck",
        "Overturned tankers | Chemical fumes | Hazmat crews | A chemical smell",
        "we have to evacuate | there is an evacuation order | the tracks are blocked | the fumes sting",
    ),
}
