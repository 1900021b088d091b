# Model-labelled English marker words. docs/translation.md gives the format.
DET: a an the this that these those
QUANT: all another any both each either every few many more most much neither no other several some such
PREP: >
  about above across after against along among around as at before behind below beneath beside between beyond by
  despite during except for from in inside into near of on onto outside over per since through throughout to toward
  towards under until upon via with within without
CONJ: although and because but if nor once or so than then though unless when whenever where whereas whether while
WH: how what which who whom whose why
POSS: her his its my our their your
PRON: he him i it me she them they us we you
