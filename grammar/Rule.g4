// The syntax of .rule files; docs/language.md gives their meaning. No decision looks more than two tokens
// ahead, but once after `assert` or `print`, so parsing takes linear time.
grammar Rule;

file : declaration* EOF ;

declaration
  : 'program' name ';'                                                  # Header
  | 'const' name (':' type)? '=' expression ';'                         # Definition
  | 'parameter' name (':' type ('=' expression)? | '=' expression) ';'  # Parameter
  | 'central' name ':' type ('=' expression)? ';'                       # Central
  | 'require' expression ',' String ';'                                 # Require
  | 'enum' name '=' '(' name (',' name)* ','? ')' ';'                   # Enumeration
  | ('neighborhood' | 'observe') name '=' expression ';'                # Formula
  | 'grid' name indices hexagonal='hexagonal'? boundaries? 'of' field* 'end'  # Grid
  | 'function' name '(' (argument (',' argument)*)? ')' (':' type)? 'do' block 'end'  # Function
  | 'procedure' name '(' (argument (',' argument)*)? ')' 'do' block 'end'  # Procedure
  | 'import' String ';'                                                 # Import
  | ('init' | 'step') 'do' block 'end'                                  # Control
  | 'view' name indices 'do' block 'end'                                # View
  ;

boundaries : 'boundary' name (',' name)* ;
field      : name ':' type ('=' expression)? ';' ;
argument   : name ':' type ;
type       : name (open='[' ']')? ('[' expression ']')* ;

block : statement* ;

statement
  : 'let' name (':' type)? '=' expression ';'                           # Let
  | 'var' name (':' type ('=' expression)? | '=' expression) ';'        # Var
  | 'if' expression 'then' block ('elif' expression 'then' block)* ('else' block)? 'end'  # If
  | 'for' name 'in' expression 'do' block 'end'                         # For
  | 'while' expression 'do' block 'end'                                 # While
  | 'foreach' name ('with' link (',' link)*)? 'do' block 'end'          # Foreach
  | 'return' expression ';'                                             # Return
  | ('break' | 'stop') ';'                                              # Leave
  | name (suffix* assigner expression | call='(' (item (',' item)*)? ')') ';'  # Action
  | ('assert' | 'print') item (',' item)* ';'                           # Report
  ;

link     : name '=' expression ;
item     : String | expression ;
assigner : '=' | '<=' | '+=' | '-=' | '*=' | '/=' | '&=' | '|=' | '^=' | ('min' | 'max') '=' ;

// Tightest first.
expression
  : Number                                                              # Numeral
  | ('true' | 'false')                                                  # Truth
  // With a ':' or a 'by' it is a fold, whose first part reads as a membership: `sum(c in moore: c.u)`.
  | name '(' (expression (by='by' expression (fold=':' expression)? | fold=':' expression | (',' expression)*))? ')'  # Call
  | name                                                                # Reference
  // With a ',' it is an offset.
  | '(' expression (',' expression)* ')'                                # Group
  | '[' expression ('for' name 'in' expression | (',' expression)* ','?) ']'  # Array
  | expression suffix                                                   # Access
  | <assoc=right> expression op='**' expression                         # Binary
  | ('-' | '~') expression                                              # Unary
  | expression op=('*' | '/' | 'div' | '%') expression                  # Binary
  | expression op=('+' | '-') expression                                # Binary
  | expression op=('<<' | '>>') expression                              # Binary
  | expression op='&' expression                                        # Binary
  | expression op='^' expression                                        # Binary
  | expression op='|' expression                                        # Binary
  | expression op='..' expression                                       # Binary
  | expression op=('==' | '!=' | '<' | '<=' | '>' | '>=' | 'in') expression  # Binary
  | 'not' expression                                                    # Unary
  | expression op='and' expression                                      # Binary
  | expression op='or' expression                                       # Binary
  | <assoc=right> expression '?' expression ':' expression              # Conditional
  ;

suffix  : indices | '.' name ;
indices : '[' expression (',' expression)* ']' ;

// Every keyword listed here is contextual. A new keyword must join them.
name
  : Identifier | 'program' | 'const' | 'parameter' | 'central' | 'require' | 'enum' | 'neighborhood'
  | 'observe' | 'grid' | 'hexagonal' | 'boundary' | 'of' | 'function' | 'import' | 'init' | 'step' | 'view'
  | 'with' | 'stop' | 'min' | 'max' | 'div' | 'procedure' | 'assert' | 'print' | 'by'
  ;

// The lexer takes any text. Malformed numbers, strings and comments become tokens, so that the compiler
// can say what is wrong with them.
Identifier   : [a-zA-Z_] Word* ;
Number       : Digits ('.' Digits)? ([eE] [+-] Digits)? Word* ;
String       : '"' (~["\\\n] | '\\' ~[\n])* '"'? ;
LineComment  : '//' ~[\n]* -> channel(HIDDEN) ;
BlockComment : '/*' .*? ('*/' | EOF) -> channel(HIDDEN) ;
Space        : [ \t\r\n\f]+ -> skip ;
Stray        : '&&' | '||' | ':=' | '++' | '\u007F'+ | . ;

fragment Digits : [0-9] [0-9_]* ;
fragment Word   : [a-zA-Z0-9_] ;
