"""Few-label typing of names: Khayrullin (2018), after ClusType (Ren et al. 2015). See docs/few-labels.md."""
