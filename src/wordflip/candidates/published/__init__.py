"""The candidates of the earlier published attacks. docs/recipes.md lists each departure."""
