"""Words for disasters, accidents, violence, unrest and disease, in English, Spanish and Portuguese.

They never raise an alert. Between two clusters that are about as surprising, they put the emergency before the meme.
"""

from functools import cache

import numpy as np
import polars as pl

from groundswell.detect.stream.weights import Array
from groundswell.text import tokenise

_ENGLISH = """
earthquake earthquakes quake aftershock tremor tsunami eruption volcano landslide mudslide avalanche sinkhole
flood floods flooding flooded hurricane typhoon cyclone tornado tornadoes tornados storm storms blizzard heatwave
wildfire wildfires fire fires blaze explosion explosions blast collapse collapsed crash derailment derailed spill leak
outage outages blackout evacuation evacuations evacuate evacuated emergency disaster
shooting shootings shooter gunman gunfire gunshots stabbing bomb bombing attack hostage kidnapping massacre
killed injured wounded casualties fatalities
protest protests protesters protestors demonstrators riot riots looting clashes blockade strike curfew coup
outbreak epidemic poisoning contaminated contamination quarantine lockdown
"""
_SPANISH = """
terremoto sismo temblor erupción volcán deslave deslizamiento derrumbe alud socavón
inundación inundaciones huracán ciclón tormenta incendio incendios explosión colapso choque descarrilamiento derrame
fuga apagón evacuación evacuados emergencia desastre
tiroteo balacera disparos bomba atentado ataque rehenes secuestro masacre muertos heridos
protesta protestas manifestación manifestantes disturbios saqueos enfrentamientos bloqueo huelga paro
brote epidemia intoxicación contaminación cuarentena
"""
_PORTUGUESE = """
erupção vulcão deslizamento desabamento enchente enchentes alagamento inundação furacão ciclone tempestade
explosão acidente descarrilamento vazamento apagão evacuação
tiroteio tiros reféns sequestro chacina mortos feridos
protesto protestos manifestação tumulto saques confronto bloqueio greve paralisação
surto intoxicação contaminação quarentena
"""


@cache
def hazard_hashes() -> Array:
    """The hashes of the words, plain and as hashtags."""
    words = (_ENGLISH + _SPANISH + _PORTUGUESE).split()
    return np.sort(tokenise(pl.Series([f"{word} #{word}" for word in words])).hashes)
