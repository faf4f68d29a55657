"""Joint discovery of object states and the action between them (Alayrac et al., ICCV 2017)."""
