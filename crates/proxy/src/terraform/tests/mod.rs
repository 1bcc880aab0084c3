mod editing;
mod whole;
