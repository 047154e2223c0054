# English; trained to tell styles apart.
id: StyleDistance/styledistance
