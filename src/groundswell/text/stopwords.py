"""Function words and chatter of English, Spanish and Portuguese, folded. They say nothing of what a post is about."""

import polars as pl

_ENGLISH = """
a about above actually after again against all almost already also although always am amp an and another any anybody
anyone anything anyway anywhere are arent around as at away back be because been before being below between both but
by came can cannot cant come comes coming could couldnt did didnt do does doesnt doing done dont down during each
either else enough especially etc even ever every everyone everything few for from get gets getting go goes going gone
gonna got had hadnt has hasnt have havent having he hello her here hers herself hey hi him himself his how however i
id if ill im in into is isnt it its itself ive just know let like lol lot made make makes many may maybe me might more
most much must my myself need neither never no nor not nothing now of off often oh ok okay on once one only onto or
other others our ours ourselves out over own per please pretty probably put quite rather really rt said same say says
see seem seems shall she should shouldnt since so some somebody someone something sometimes somewhere still such sure
take than thank thanks that the their theirs them themselves then there these they theyd theyll theyre theyve thing
things think this those though through thus to too toward towards under until up upon us use used very via want was
wasnt way we well went were werent weve what whatever when where whether which while who whom whose why will with
within without wont would wouldnt yeah yes yet you youd youll your youre yours yourself youve
"""
_SPANISH = """
ahi ahora al algo algun alguna algunas alguno algunos alli ante antes aqui asi aun aunque bien cada casi como con
cual cuales cuando cuanto de del desde despues donde e el ella ellas ello ellos en entonces entre era eran eres es
esa esas ese eso esos esta estaba estamos estan estar estas este esto estos estoy fue fueron gracias ha habia hace hacer
hacia han hasta hay hemos hola jaja jajaja la las le les lo los mas mi mientras mis mismo mucha muchas mucho muchos
muy nada ni nos nosotros nuestra nuestro nunca o otra otras otro otros para pero poco por porque puede pues q que quien
se sea segun ser si sido siempre sin sobre solo somos son soy su sus tambien tan tanto te tener tengo ti tiene tienen
toda todas todo todos tras tu tus u un una unas uno unos usted ustedes va vamos van voy y ya yo
"""
_PORTUGUESE = """
agora ai ainda alem alguem algum alguma ali ao aos apenas apos aquela aquele aquilo assim ate bem coisa com da das dela
dele deles depois dessa desse desta deste disso dos ela elas ele eles em entao eram essa essas esse esses estao estava
estou eu faz fazer foi foram havia isso isto ja kkk kkkk lhe mais mesmo meu meus minha minhas muita muito muitos na nao
nas nem nessa nesse nesta neste nossa nosso num numa obrigada obrigado ola onde os ou outra outro pela pelas pelo pelos
pode pois pra pro quais qual quando quem sem sempre seu seus sim sou sua suas ta tambem tao tem tenho ter teu tinha tua
tudo um uma umas uns vai vc vem voce voces vou
"""

BY_LANGUAGE = {"en": _ENGLISH.split(), "es": _SPANISH.split(), "pt": _PORTUGUESE.split()}
STOPWORDS = frozenset(word for words in BY_LANGUAGE.values() for word in words)
_AS_LIST = pl.Series(sorted(STOPWORDS)).implode()


def is_stopword(terms: pl.Series) -> pl.Series:
    return terms.is_in(_AS_LIST)
