# Model-labelled French marker words. docs/translation.md gives the format.
DET: ce ces cet cette des l' la le les un une
QUANT: >
  aucun aucune autre autres certaines certains chaque plusieurs quelque quelques tel telle telles tels tous tout toute
  toutes
PREP: >
  à afin après au aux avant avec chez contre d' dans de depuis derrière dès devant du en entre jusqu' jusque lors malgré
  par parmi pendant pour sans sauf selon sous sur vers via
CONJ: alors car comme donc et lorsqu' lorsque mais ni ou parce puis puisqu' puisque quand si tandis
WH: >
  auquel comment dont laquelle lequel lesquelles lesquels où pourquoi qu' que quel quelle quelles quels qui quoi
POSS: leur leurs ma mes mon nos notre sa ses son ta tes ton vos votre
PRON: c' ceci cela elle elles eux il ils j' je lui m' me nous on te tu vous
